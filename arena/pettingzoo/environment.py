"""A PettingZoo AEC (agent-environment cycle) environment that plays one of Arena's built-in games."""

import os
from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv
from pettingzoo.utils import OrderEnforcingWrapper

from arena.games import Ruleset
from arena.games.luck import deal_from
from arena.games.stepper import Legal, Stepper
from arena.hints import unknown
from arena.pettingzoo.arrays import MAX_FEATURE_VALUE, ArrayCodec, Observation

_RENDER_MODES = ("ansi", "human")


class _ForwardedAttribute:
    """A descriptor that reads an attribute of a wrapper from the wrapped environment."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, wrapper: Any, owner: type | None = None) -> Any:
        return self if wrapper is None else getattr(wrapper.env, self._name)


class QuickOrderWrapper(OrderEnforcingWrapper):  # type: ignore[misc]
    """A faster `OrderEnforcingWrapper`, which bypasses the slow `__getattr__` for attributes that every step reads."""

    agents = _ForwardedAttribute()
    agent_selection = _ForwardedAttribute()
    rewards = _ForwardedAttribute()
    _cumulative_rewards = _ForwardedAttribute()
    terminations = _ForwardedAttribute()
    truncations = _ForwardedAttribute()
    infos = _ForwardedAttribute()

    def __str__(self) -> str:
        return str(self.env)


class Environment(AECEnv):  # type: ignore[misc]
    """A PettingZoo environment for one ruleset, in which the agent `player_N` has seat N.

    Seats that act at once are asked one after another, and all of them see the same position.
    """

    def __init__(self, ruleset: Ruleset, render_mode: str | None) -> None:
        super().__init__()
        if render_mode not in (None, *_RENDER_MODES):
            raise unknown("render mode", render_mode, _RENDER_MODES)
        name = ruleset.game.name
        self.metadata = {"name": f"{name.replace('-', '_')}_v0", "render_modes": list(_RENDER_MODES)}
        self.render_mode = render_mode
        self.possible_agents = [f"player_{seat}" for seat in range(ruleset.players)]
        self._ruleset = ruleset
        self._codec = ArrayCodec(name, ruleset.players, ruleset.options)
        self._seed, self._episode = os.urandom(16).hex(), 0
        self._stepper = Stepper(ruleset.start(b""))
        self._legal: dict[int, Legal] = {}  # The legal actions of each seat that has yet to choose in this step.
        size, count = len(self.observe("player_0")["observation"]), len(self._codec.actions)
        self.action_spaces = {agent: spaces.Discrete(count) for agent in self.possible_agents}
        self.observation_spaces = {
            agent: spaces.Dict(
                observation=spaces.Box(0, MAX_FEATURE_VALUE, (size,), np.float32),
                action_mask=spaces.Box(0, 1, (count,), np.int8),
            )
            for agent in self.possible_agents
        }

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """Start a new episode. A seed determines the deal of this episode and of all later ones."""
        if seed is not None:
            self._seed, self._episode = str(seed), 0
        # These are the deals of the first table of `arena run --seed`.
        self._stepper = Stepper(self._ruleset.start(deal_from(self._seed, 0, 0, self._episode)))
        self._episode += 1
        self.agents = self.possible_agents[:]
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos: dict[str, dict[str, Any]] = {agent: {} for agent in self.agents}
        self._legal = {}
        self._select_next_agent()

    def observe(self, agent: str) -> Observation:
        seat = self.possible_agents.index(agent)
        return self._codec.observe(seat, self._stepper.game.view(seat), self._legal.get(seat, ()))

    def step(self, action: Any) -> None:
        if self.terminations[self.agent_selection]:
            self._was_dead_step(action)
            return
        seat = self.possible_agents.index(self.agent_selection)
        legal = self._legal[seat]
        self._stepper.choose(seat, legal, self._codec.index_in_legal(action, legal))
        del self._legal[seat]
        self._select_next_agent()
        if self.render_mode == "human":
            self.render()

    def _select_next_agent(self) -> None:
        """Select the agent that acts next, or end the episode if the game is over."""
        if not self._legal:
            for seat in self._stepper.acting:
                self._legal[seat] = self._stepper.legal(seat)
        if self._legal:
            self.agent_selection = self.possible_agents[next(iter(self._legal))]
        else:
            self._end_episode_with_rewards()

    def _end_episode_with_rewards(self) -> None:
        """End the episode, and give each agent its reward, score and rank.

        The reward is what Arena's ratings measure: the share of opponents placed below, minus the share placed above.
        """
        ranks = self._stepper.game.ranks()
        for agent, rank, score in zip(self.agents, ranks, self._stepper.game.scores(), strict=True):
            self.rewards[agent] = sum((rank < other) - (rank > other) for other in ranks) / (len(ranks) - 1)
            self.terminations[agent] = True
            self.infos[agent] = {"score": score, "rank": rank}
        self._accumulate_rewards()

    def render(self) -> str | None:
        text = "\n".join(self._stepper.game.picture(None))
        if self.render_mode == "human":
            print(text)
        return text if self.render_mode == "ansi" else None

    def close(self) -> None:
        """Do nothing, because the environment holds no resources."""
