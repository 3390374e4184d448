"""A ruleset under PettingZoo's agent-environment cycle."""

import os
from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv

from arena.errors import unknown
from arena.games import Ruleset
from arena.games.game import Action
from arena.games.luck import deal_from
from arena.pettingzoo.encoding import HIGHEST, Observation, encoding_of

_RENDER_MODES = ("ansi", "human")


class Environment(AECEnv):  # type: ignore[misc]
    """The agent `player_N` has seat N. Seats that act at once are asked in turn, all from the same position."""

    def __init__(self, ruleset: Ruleset, render_mode: str | None) -> None:
        super().__init__()
        if render_mode not in (None, *_RENDER_MODES):
            raise unknown("render mode", render_mode, _RENDER_MODES)
        name = ruleset.game.name
        self.metadata = {"name": f"{name.replace('-', '_')}_v0", "render_modes": list(_RENDER_MODES)}
        self.render_mode = render_mode
        self.possible_agents = [f"player_{seat}" for seat in range(ruleset.players)]
        self._ruleset = ruleset
        self._encoding = encoding_of(name, ruleset.players, ruleset.options)
        self._seed, self._episode = os.urandom(16).hex(), 0
        self._game = ruleset.start(b"")
        self._chosen: dict[int, Action] = {}
        size, count = len(self.observe("player_0")["observation"]), len(self._encoding.actions)
        self.action_spaces = {agent: spaces.Discrete(count) for agent in self.possible_agents}
        self.observation_spaces = {
            agent: spaces.Dict(
                observation=spaces.Box(0, HIGHEST, (size,), np.float32), action_mask=spaces.Box(0, 1, (count,), np.int8)
            )
            for agent in self.possible_agents
        }

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """A seed fixes this episode's deal and those of the later ones."""
        if seed is not None:
            self._seed, self._episode = str(seed), 0
        # The deals of the first table of `arena run --seed`.
        self._game = self._ruleset.start(deal_from(self._seed, 0, 0, self._episode))
        self._episode += 1
        self._chosen = {}
        self.agents = self.possible_agents[:]
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos: dict[str, dict[str, Any]] = {agent: {} for agent in self.agents}
        self.agent_selection = self.possible_agents[self._waiting()[0]]

    def _waiting(self) -> list[int]:
        return [seat for seat in self._game.acting() if seat not in self._chosen]

    def observe(self, agent: str) -> Observation:
        seat = self.possible_agents.index(agent)
        legal = self._game.legal(seat) if seat in self._waiting() else ()
        return self._encoding.observe(seat, self._game.view(seat), legal)

    def step(self, action: Any) -> None:
        if self.terminations[self.agent_selection]:
            self._was_dead_step(action)
            return
        seat = self.possible_agents.index(self.agent_selection)
        self._chosen[seat] = self._encoding.action_at(action, self._game.legal(seat))
        if not self._waiting():
            for mover, move in self._chosen.items():
                self._game.apply(mover, move)
            self._chosen = {}
        if waiting := self._waiting():
            self.agent_selection = self.possible_agents[waiting[0]]
        else:
            self._finish()
        if self.render_mode == "human":
            self.render()

    def _finish(self) -> None:
        """The reward is what the ratings count: the opponents placed below, less those placed above, as a share."""
        ranks = self._game.ranks()
        for agent, rank, score in zip(self.agents, ranks, self._game.scores(), strict=True):
            self.rewards[agent] = sum((rank < other) - (rank > other) for other in ranks) / (len(ranks) - 1)
            self.terminations[agent] = True
            self.infos[agent] = {"score": score, "rank": rank}
        self._accumulate_rewards()

    def render(self) -> str | None:
        text = "\n".join(self._game.picture(None))
        if self.render_mode == "human":
            print(text)
        return text if self.render_mode == "ansi" else None

    def close(self) -> None:
        """There is nothing to release."""
