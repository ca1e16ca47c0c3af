import coarm


def test_partners_on_ray_give_the_same_policy_as_in_process(tmp_path):
    (tmp_path / "quick.toml").write_text(
        "[real]\ntrial_attempts = 1\nsimulated_attempts = 10\ntrials_at = []\n"
    )
    options = {
        "real": "bench",
        "objects": "cubes",
        "attempts": 3,
        "agents": 2,
        "config": tmp_path / "quick.toml",
    }
    here, there = (
        coarm.train_pick(**options, brief=True, out=tmp_path / name, **more)
        for name, more in (("here", {}), ("there", {"ray": "local"}))
    )
    assert there.attempts_per_agent == 30
    assert (here.run / "policy.safetensors").read_bytes() == (there.run / "policy.safetensors").read_bytes()
