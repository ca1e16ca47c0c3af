"""The picking learner's settings, which the `[learner]` table of a settings file can set."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from coarm.cell.section import Section

Network = Literal["rim", "spokes", "resnet18", "resnet50"]
Share = Annotated[float, Field(ge=0, le=1)]

_FOR_RIM = {"chance_weight": 2.0, "least_chance": 0.5, "centre_weight": 0.2, "height_weight": 20.0}


def has_rim_network(stated: dict[str, Any]) -> bool:
    return stated.get("network", "rim" if stated.get("reward", "outcomes") == "outcomes" else "") == "rim"


class QSettings(Section):
    network: Network = "rim"
    pretrained: bool = Field(True, description="whether ResNet trunks start from ImageNet weights")
    width: int = Field(16, ge=2, le=256, description="of the small networks' layers")
    reward: Literal["outcomes", "centre", "binary", "bands"] = Field(
        "outcomes", description="outcomes: seal, lift, collision and centring, each learned apart"
    )
    discount: float = Field(0.0, ge=0, lt=1, description="of the thesis's rewards")
    height_mask: bool = Field(False, description="Liu's mask of cells that stand above a shifted map")
    screened: bool = Field(True, description="in simulation, offer it only cells that could take a cup")

    touches: int = Field(
        0, ge=0, le=64, description="in simulation, tests of the seal alone that go with each attempt"
    )

    learning_rate: float = Field(3e-3, gt=0, le=1)
    weight_decay: float = Field(0.15, ge=0, le=10)
    batch: int = Field(48, ge=1, le=1024)
    updates: int = Field(4, ge=1, le=256, description="for each attempt")
    early_updates: int = Field(500, ge=0, le=10_000, description="more, over the number of attempts so far")
    averaging: float = Field(0.01, gt=0, le=1, description="how fast the averaged, or target, weights follow")
    replay: int = Field(4096, ge=2, le=20_000, description="attempts kept")
    fresh_share: float = Field(0.0, ge=0, le=1, description="of each batch, kept for attempts since joining")
    explore: tuple[Share, Share] = Field(
        (0.7, 0.7), description="the share of attempts, at the start and end"
    )

    least_chance: float = Field(0.6, ge=0, lt=1, description="no pick is offered below this chance of a lift")
    chance_weight: float = Field(1.0, gt=0, le=20, description="the power of that chance in Q")
    clean_weight: float = Field(3.0, ge=0, le=100)
    centre_weight: float = Field(0.1, ge=0, le=10, description="for each cm off centre")
    height_weight: float = Field(3.0, ge=0, le=1000, description="for each m below the top of the pile")

    @model_validator(mode="before")
    @classmethod
    def _fill_for_network(cls, stated: Any) -> Any:
        if not isinstance(stated, dict):
            return stated
        return (_FOR_RIM if has_rim_network(stated) else {"network": "spokes"}) | stated

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.reward == "outcomes" and (self.discount or self.network.startswith("resnet")):
            raise ValueError("a ResNet or a discount needs a preset, or a reward of centre or binary")
        if self.network == "rim" and self.reward != "outcomes":
            raise ValueError("the rim network learns outcomes. For this reward, use spokes or a ResNet")
        if self.touches and self.network != "rim":
            raise ValueError("only the rim network learns from touches. Set touches to 0")
        if self.reward != "outcomes" and self.replay > 2000:
            raise ValueError("with this reward the replay may keep whole maps. Set replay to 2000 or less")
        return self
