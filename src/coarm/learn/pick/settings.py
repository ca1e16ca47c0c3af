"""The picking learner's settings, which the `[learner]` table of a settings file can set."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from coarm.cell.section import Section

Share = Annotated[float, Field(ge=0, le=1)]


class QSettings(Section):
    network: Literal["spokes", "resnet18", "resnet50"] = "spokes"
    pretrained: bool = Field(True, description="whether ResNet trunks start from ImageNet weights")
    width: int = Field(16, ge=2, le=256, description="of the spoke network's layers")
    reward: Literal["outcomes", "centre", "binary"] = Field(
        "outcomes", description="outcomes: seal, lift, collision and centring, each learned apart"
    )
    discount: float = Field(0.0, ge=0, lt=1, description="of the centre and binary rewards")
    height_mask: bool = Field(False, description="Liu's mask of cells that stand above a shifted map")
    screened: bool = Field(True, description="in simulation, offer it only cells that could take a cup")

    learning_rate: float = Field(3e-3, gt=0, le=1)
    weight_decay: float = Field(0.15, ge=0, le=10)
    batch: int = Field(48, ge=1, le=1024)
    updates: int = Field(4, ge=1, le=256, description="for each attempt")
    early_updates: int = Field(500, ge=0, le=10_000, description="more, over the number of attempts so far")
    averaging: float = Field(0.01, gt=0, le=1, description="how fast the averaged, or target, weights follow")
    replay: int = Field(4096, ge=2, le=20_000, description="attempts kept")
    explore: tuple[Share, Share] = Field(
        (0.7, 0.7), description="the share of attempts, at the start and end"
    )

    least_chance: float = Field(0.6, ge=0, lt=1, description="no pick is offered below this chance of a lift")
    clean_weight: float = Field(3.0, ge=0, le=100)
    centre_weight: float = Field(0.1, ge=0, le=10, description="for each cm off centre")
    height_weight: float = Field(3.0, ge=0, le=1000, description="for each m below the top of the pile")

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.reward == "outcomes" and (self.discount or self.network != "spokes"):
            raise ValueError("a ResNet or a discount needs a preset, or a reward of centre or binary")
        if self.reward != "outcomes" and self.replay > 2000:
            raise ValueError("with this reward the replay may keep whole maps. Set replay to 2000 or less")
        return self
