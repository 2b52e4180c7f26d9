import pytest
from gymnasium.utils.env_checker import check_env
from ray.rllib.utils.pre_checks.env import check_multiagent_environments

from rllib_pareto.envs.traffic import CityFlow, CityFlowSingle


def test_multi_agent_env(engine):
    env = CityFlow(
        {"protocol": "thesis", "engine": engine, "episode_seconds": 60, "reward_weights": [0.25, 2]}
    )
    check_multiagent_environments(env)
    observations, _ = env.reset(seed=0)
    for step in range(3):
        observations, rewards, terminated, truncated, infos = env.step(dict.fromkeys(observations, 0))
        assert (terminated["__all__"], truncated["__all__"]) == (False, step == 2)
    assert list(observations) == env.possible_agents
    for agent, observation in observations.items():
        pressure, waiting = infos[agent]["vector_reward"]
        assert waiting < 0
        assert rewards[agent] == pytest.approx(0.25 * pressure + 2 * waiting)
        assert observation in env.get_observation_space(agent)
    assert env.metrics()["spawned"] > 0


def test_unknown_and_missing_intersections_are_named():
    env = CityFlow()
    with pytest.raises(ValueError, match="'nowhere'"):
        env.step(dict.fromkeys([*env.agents, "nowhere"], 0))
    with pytest.raises(ValueError, match=env.agents[0]):
        env.step(dict.fromkeys(env.agents[1:], 0))


@pytest.mark.filterwarnings("ignore:.*infinity")
def test_single_env(engine):
    env = CityFlowSingle({"engine": engine})
    check_env(env, skip_render_check=True)
    _, reward, _, _, info = env.step(0)
    assert reward == pytest.approx(info["vector_reward"].mean())
    with pytest.raises(ValueError, match="multi-agent"):
        CityFlowSingle({"scenario": {"rows": 2}})
