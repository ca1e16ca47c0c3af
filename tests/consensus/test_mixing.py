import jax
import networkx as nx
import numpy as np
import pytest

from coarm import SAC, InputError
from coarm.consensus.exchange import Consensus, consensus_error, size_in_bytes
from coarm.consensus.graphs import edge_graph, named_graph, read_edges
from coarm.consensus.rules import Average, Laplacian
from coarm.consensus.settings import ConsensusSettings
from coarm.consensus.stability import average_rate, laplacian_rate
from coarm.learn.protocol import Spaces


def scattered(agents, size=2000):
    return {"w": np.random.default_rng(0).normal(size=(agents, size)).astype(np.float32)}


def errors_over(consensus, exchanges):
    mix, weights = jax.jit(consensus.mix_all), scattered(consensus.graph.agents)
    errors = [consensus_error(weights)]
    for number in range(exchanges):
        weights = mix(weights, number)
        errors.append(consensus_error(weights))
    return np.array(errors), weights


@pytest.mark.parametrize(
    ("name", "fiedler"),
    [
        ("ring", 2 - 2 * np.cos(2 * np.pi / 12)),
        ("line", 2 - 2 * np.cos(np.pi / 12)),
        ("star", 1),
        ("complete", 12),
    ],
)
def test_fiedler_values_are_the_known_ones(name, fiedler):
    assert named_graph(name, 12).fiedler_value == pytest.approx(fiedler)


@pytest.mark.parametrize(
    ("name", "rate"),
    [
        ("ring", (1 + 2 * np.cos(2 * np.pi / 12)) / 3),
        ("line", (1 + 2 * np.cos(np.pi / 12)) / 3),
        ("star", 11 / 12),
    ],
)
def test_disagreement_falls_as_the_spectrum_predicts(name, rate):
    graph = named_graph(name, 12)
    errors, _ = errors_over(Consensus(graph, Average()), 60)
    assert average_rate(graph) == pytest.approx(rate)
    assert np.log(errors[-1] / errors[-2]) == pytest.approx(np.log(rate), rel=0.01)


def test_the_thesis_rule_is_its_matrix():
    graph, weights = named_graph("line", 5), scattered(5)
    laplacian = nx.laplacian_matrix(nx.path_graph(5)).toarray()
    mixed = Consensus(graph, Laplacian(0.27, 0.98, None)).mix_all(weights, 0)
    assert np.asarray(mixed["w"]) == pytest.approx(
        (0.98 * np.eye(5) - 0.27 * laplacian) @ weights["w"], abs=1e-5
    )
    assert laplacian_rate(graph, 0.3, 0.9, 0.98) == pytest.approx(0.98 - 0.27 * (2 - 2 * np.cos(np.pi / 5)))
    faded = Consensus(graph, Laplacian(0.27, 1, None, half_life=100)).mix_all(weights, 100)
    assert np.asarray(faded["w"]) == pytest.approx((np.eye(5) - 0.135 * laplacian) @ weights["w"], abs=1e-5)


def test_eight_agents_with_one_peer_each_agree_in_three_exchanges():
    graph = named_graph("exponential", 8)
    errors, _ = errors_over(Consensus(graph, Average()), 3)
    assert (graph.hears.sum(axis=2) == 1).all()
    assert errors[3] < 1e-6 < errors[2]


@pytest.mark.parametrize("seed", range(5))
def test_the_default_agrees_on_the_mean_on_any_connected_graph(seed):
    edges = [*nx.random_labeled_tree(9, seed=seed).edges, *nx.gnm_random_graph(9, 6 * seed, seed=seed).edges]
    _, weights = errors_over(Consensus(edge_graph(edges, 9), Average()), 400)
    assert np.abs(weights["w"] - scattered(9)["w"].mean(axis=0)).max() < 1e-3


def test_lost_messages_leave_their_share_with_the_agent():
    consensus = Consensus(named_graph("complete", 10), Average(), lost=0.2)
    matrices = np.array([consensus.mix_all(np.eye(10, dtype=np.float32), number) for number in range(20)])
    assert matrices.sum(axis=2) == pytest.approx(1, abs=1e-6)
    assert (matrices == 0).sum() / (20 * 90) == pytest.approx(0.2, abs=0.03)


def test_weights_that_are_not_finite_do_not_spread():
    weights = scattered(4)
    weights["w"][1, 7] = np.nan
    mixed = np.asarray(Consensus(named_graph("ring", 4), Average()).mix_all(weights, 0)["w"])
    assert np.isfinite(mixed[[0, 2, 3]]).all()
    assert mixed[0] == pytest.approx((2 * weights["w"][0] + weights["w"][3]) / 3, abs=1e-6)


def test_what_each_rule_sends():
    learner = SAC(hidden=(8,), frozen={"actor": 1})
    state = learner.init(0, Spaces(3, 2, 1))
    actor, last, critics = 32 + 36, 36, 2 * (48 + 9)

    def numbers(rule):
        return (
            size_in_bytes(
                ConsensusSettings(rule=rule).build_rule(learner.trained(state.weights)).message(state)
            )
            / 4
        )

    assert numbers("weights") == actor + critics + 1
    assert numbers("average") == 3 * numbers("weights")
    assert numbers("laplacian") == last + critics + 1
    assert numbers("actor-only") == numbers("two-time-scale") == last
    assert numbers("none") == 0


@pytest.mark.parametrize(
    "text", ["0 1\n1 2\n", "My lab, 3 arms\nfrom;to\n\n0;1\n;\n1,\t2 # far\n", "0 1 {}\n1 2 {}"]
)
def test_edge_files_as_people_write_them(tmp_path, text):
    (tmp_path / "edges").write_text(text)
    assert read_edges(tmp_path / "edges") == ((0, 1), (1, 2))


@pytest.mark.parametrize(
    "text", ["", "0 1 0.5", "0 1\n1 x", "-1 2\n0 1", "O 1\n1 2", "from,to\n#REF!,1\n1,2"]
)
def test_other_edge_files_are_refused(tmp_path, text):
    (tmp_path / "edges").write_text(text)
    with pytest.raises(InputError, match="two agent numbers"):
        read_edges(tmp_path / "edges")
