"""An environment of `kaggle_environments` as a `Game`. Kaggle's own `Environment` steps it, with faster checks."""

import io
import json
import random
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stdout
from copy import deepcopy
from functools import cache
from typing import Any, ClassVar

from arena.errors import BadInputError
from arena.games.game import Action, Event, View
from arena.games.options import Option
from arena.games.outside.base import SEED_LIMIT, TEAMS
from arena.games.outside.environment import EnvironmentGame, Generators, changed_parameters, option_for, plain_data
from arena.hints import plain_name, setting, unknown

with redirect_stdout(io.StringIO()) as _import_messages:  # It prints a line for each environment that lacks a package.
    import jsonschema
    from kaggle_environments import core, errors, utils

_SEED_KEYS = ("seed", "randomSeed")
_SET_BY_ARENA = {"actTimeout": "move_time", "agentTimeout": "bank", **dict.fromkeys(_SEED_KEYS, "seed")}
_FORFEIT = "arena_forfeit"  # The only key of the action that stands for a fault. Its value is the fault's kind.
_INVALID = object()  # An action that fits no schema.
_MEMORY = 4 * 2**30
_validators: dict[int, Any] = {}  # By the id of a schema that is kept for good.


def _process_schema(schema: Any, data: Any, use_default: bool = True) -> tuple[str | None, Any]:
    """Replace Kaggle's function, which spends most of a game's time on checking the schema itself again."""
    if data is _INVALID:
        return "the action is not valid", None
    data = utils.default_schema(schema, deepcopy(data)) if use_default else data
    validator = _validators.get(id(schema)) or jsonschema.validators.validator_for(schema)(schema)
    error = next(validator.iter_errors(data), None)
    return error and error.message, data


@contextmanager
def _running(generators: Generators) -> Iterator[None]:
    """Prepare the global state that Kaggle's code uses, for the block."""
    with generators.in_use():
        original, core.process_schema = core.process_schema, _process_schema
        try:
            yield
        finally:
            core.process_schema = original


def _environment_class(model: Any) -> Any:
    """Return a subclass of Kaggle's `Environment` that reuses what `model` has worked out from the specification."""
    state_schema = model._Environment__state_schema
    action_schema = state_schema.properties.action
    _validators[id(action_schema)] = jsonschema.validators.validator_for(action_schema)(action_schema)
    first_state = cache(lambda seat: model._Environment__get_state(seat, {}))

    class Environment(core.Environment):  # type: ignore[misc]
        _Environment__state_schema = state_schema
        invalid_reasons: list[str]

        # Within a class of this name, two underscores make the same private names as in Kaggle's class.
        def __process_specification(self, _: Any) -> tuple[None, Any]:
            return None, model.specification

        def __get_state(self, seat: int, state: dict[str, Any]) -> Any:
            return model._Environment__get_state(seat, state) if state else first_state(seat)

        def debug_print(self, message: str) -> None:
            if message.startswith(prefix := "Invalid Action: "):
                self.invalid_reasons.append(message.removeprefix(prefix))

    Environment.invalid_reasons = []
    return Environment


class KaggleGame(EnvironmentGame):
    """`game_class` makes a subclass for each environment."""

    package = "kaggle-environments"
    bot_kind = "kaggle"
    pictures_seats = False  # So a page shows a seat's observation as a table, and not as one long line.
    event_help: ClassVar[Mapping[str, str]] = {"configuration": "`value` is the configuration that an agent is given"}
    definition: ClassVar[dict[str, Any]]  # As Kaggle registers it.
    environment_class: ClassVar[Any]
    parameters: ClassVar[Sequence[Option]]
    seed_key: ClassVar[str | None]
    seat_counts: ClassVar[Sequence[int]]
    own_agent: ClassVar[Any]  # One of the environment's agents, if it has any.

    @classmethod
    def _make(cls, options: Mapping[str, Any], seed: int) -> Any:
        configuration = changed_parameters(cls.parameters, options) | ({cls.seed_key: seed} if cls.seed_key else {})
        return cls.environment_class(**cls.definition, configuration=configuration)

    @classmethod
    def check_options(cls, players: int, options: Mapping[str, Any], given: Collection[str]) -> None:
        if players not in cls.seat_counts:
            counts = " or ".join(map(str, cls.seat_counts))
            raise ValueError(f"{cls.name} is for {counts} players, not {players}. Change {setting('players')}.")
        try:
            if given:
                with _running(Generators(1)):
                    cls._make(options, 1)
        except Exception as error:
            raise ValueError(f"{cls.name} refuses these options ({error}). Change {setting('options')}.") from None

    def reset(self) -> Sequence[int]:
        self._rejections: list[tuple[int, int, str]] = []
        with _running(self.generators):  # The same calls as `make(...).run(...)`, so a seed gives the same game.
            self.env = self._make(self.options, self.seed)
            self.env.reset(self.players)
        # Only now: an environment with secrets has taken its seed out.
        self.tell({"kind": "configuration", "seat": None, "value": plain_data(self.env.configuration)})
        return self._active_seats()

    def _active_seats(self) -> list[int]:
        return [seat for seat, state in enumerate(self.env.state) if state.status == "ACTIVE"]

    def legal(self, seat: int) -> None:
        return None

    def validate(self, seat: int, action: Action) -> None:
        schema = self.env._Environment__state_schema.properties.action
        if not _forfeit_kind(action) and (reason := _process_schema(schema, action)[0]):
            raise ValueError(reason[:200])

    def forfeit(self, kind: str) -> Action:
        return {_FORFEIT: kind}

    def rejections(self) -> Sequence[tuple[int, int, str]]:
        return self._rejections

    def step(self, actions: Mapping[int, Action]) -> Sequence[int]:
        self.env.invalid_reasons = []
        reasons = {seat: "it gave up the game" for seat, action in actions.items() if _forfeit_kind(action)}
        try:
            self._step(self.env, actions)
        except (OSError, ImportError, NameError, MemoryError):  # No action is to blame for these.
            raise
        except Exception as error:
            if not (unreadable := self._unreadable_seats(actions)):
                raise
            reasons |= dict.fromkeys(unreadable, f"the game cannot read it ({type(error).__name__}: {error})")
            self._step(self.env, {**actions, **dict.fromkeys(unreadable, self.forfeit("illegal"))})
        for turn, seat in enumerate(actions, len(self.history) - len(actions) + 1):
            if seat in reasons or self.env.state[seat].status in ("INVALID", "ERROR", "TIMEOUT"):
                reason = reasons.get(seat) or next(iter(self.env.invalid_reasons), "the game gives no reason")
                self._rejections.append((seat, turn, f"not valid: {reason:.300}. It played {actions[seat]!r:.200}"))
        return self._active_seats()

    def _step(self, env: Any, actions: Mapping[int, Action]) -> None:
        with _running(self.generators):
            env.step([_as_kaggle_action(actions.get(seat)) for seat in range(self.players)])

    def _unreadable_seats(self, actions: Mapping[int, Action]) -> list[int]:
        """Find the actions that crash the interpreter. Return none if it crashes on its own agent's actions too."""

        def is_accepted(tried: Mapping[int, Action]) -> bool:
            twin = type(self)(self.players, self.options, self._first_luck.copy())
            for seat, action in self.history[: -len(actions)]:
                twin.apply(seat, action)
            try:
                twin._step(twin.env, tried)
            except Exception:
                return False
            return True

        sound = {seat: self.fallback(seat, random.Random(seat)) for seat in actions}
        if not is_accepted(sound):
            return []
        return [seat for seat in actions if not is_accepted({**sound, seat: actions[seat]})]

    def view(self, seat: int) -> View:
        """Return the seat's observation, with the keys that all seats share and without the hidden ones."""
        schema = self.env._Environment__state_schema.properties.observation.properties
        view: View = plain_data(_visible(self.env.state[0].observation, self.env.state[seat].observation, schema))
        return view

    def fallback(self, seat: int, rng: random.Random) -> Action:
        if not (agent := type(self).own_agent):
            return None  # Kaggle puts the default action in its place.
        arguments = [utils.structify(self.view(seat)), utils.structify(self.env.configuration)]
        with Generators(rng.getrandbits(32)).in_use(), redirect_stdout(io.StringIO()):
            return plain_data(agent(*arguments[: agent.__code__.co_argcount if hasattr(agent, "__code__") else 2]))

    def scores(self) -> Sequence[float]:
        """Return the rewards. An agent that failed has none, and gets a score below all others."""
        rewards = plain_data([state.reward for state in self.env.state])
        lowest = min([0, *(reward for reward in rewards if reward is not None)]) - 1
        return [lowest if reward is None else reward for reward in rewards]

    def stats(self) -> dict[str, Any]:
        statuses = " ".join(state.status for state in self.env.state)
        return super().stats() | {"steps": len(self.env.steps), "statuses": statuses}

    def picture(self, seat: int | None) -> list[str]:
        """Return Kaggle's drawing, which may show secrets, or else a seat's observation."""
        return str(self.env.render(mode="ansi")).splitlines() if seat is None else super().picture(seat)

    def describe(self, seat: int, action: Action) -> str:
        return f"forfeit ({kind})" if (kind := _forfeit_kind(action)) else str(action)

    def narrate(self, event: Event, names: Sequence[str]) -> str:
        return "The game begins."

    def viewer(self, names: Sequence[str]) -> str:
        """Return Kaggle's own page for the finished game."""
        episode = self.env.toJSON() | {"id": str(self.seed)}
        episode["info"] |= {"TeamNames": list(names), "Agents": [{"Name": name} for name in names]}
        data = {"debug": False, "playing": True, "step": 0, "controls": True, "environment": episode, "logs": []}
        # Kaggle's `render` would put a bot's text into a script as it is, where "</script>" ends the script.
        text = json.dumps(plain_data(data | {"mode": "html"})).replace("<", "\\u003c")
        renderer, placeholder = self.env.html_renderer, "the data of the game"
        page: str = utils.get_player(placeholder, renderer(*[self.env, "html"][: renderer.__code__.co_argcount]))
        return page.replace(json.dumps(placeholder), text, 1)


def _visible(shared: Mapping[str, Any], own: Mapping[str, Any], properties: Mapping[str, Any]) -> dict[str, Any]:
    visible = dict(own)
    for key, rules in properties.items():
        if rules.get("hidden") is True:
            visible.pop(key, None)
        elif rules.get("shared") is True:
            visible[key] = shared[key]
        elif "properties" in rules:
            visible[key] = _visible(shared[key], own[key], rules["properties"])
    return visible


def _forfeit_kind(action: Action) -> str | None:
    return str(action[_FORFEIT]) if type(action) is dict and _FORFEIT in action else None


def _as_kaggle_action(action: Action) -> Any:
    """Turn a forfeit into what Kaggle's runner passes on for a failed agent."""
    if not (kind := _forfeit_kind(action)):
        return action
    return errors.DeadlineExceeded() if kind == "timeout" else _INVALID if kind == "illegal" else RuntimeError(kind)


class _SetByArena(Option):
    """A key of the configuration that one of Arena's own settings replaces."""

    def parse(self, value: object) -> Any:
        if value != self.default:
            raise BadInputError(f'Arena sets "{self.name}" itself. Use {setting(_SET_BY_ARENA[self.name])}.')
        return value


def _option(key: str, schema: Mapping[str, Any]) -> Option:
    if key in _SET_BY_ARENA:
        return _SetByArena(key, "", f"Arena sets it from its own setting {plain_name(_SET_BY_ARENA[key])}")
    default = schema.get("default")
    is_fraction = schema.get("type") == "number" and type(default) is int
    return option_for(
        key, float(default or 0) if is_fraction else default, " ".join(schema.get("description", "").split())
    )


def find_environment(given: str) -> type[KaggleGame]:
    known = [*core.environments, *core._lazy_environments]
    if name := next((name for name in known if plain_name(name) == plain_name(given)), None):
        return _game_class(name)
    for line in _import_messages.getvalue().splitlines():
        if plain_name(line).startswith(f"loading environment {plain_name(given)} failed"):
            raise _does_not_load(given, line.partition("failed: ")[2])
    raise unknown("Kaggle environment", given, sorted(known))


def _does_not_load(name: str, cause: object) -> BadInputError:
    return BadInputError(
        f"kaggle:{name} does not load ({cause}). Install all that Kaggle's package needs:"
        " pip install kaggle-environments"
    )


@cache
def _game_class(name: str) -> type[KaggleGame]:
    try:
        with Generators(1).in_use(), redirect_stdout(io.StringIO()):
            model = core.make(name)
    except Exception as error:
        raise _does_not_load(name, error) from None
    # `mab` draws from the system's generator, which takes no seed. Its games could then not be replayed.
    module = getattr(model.interpreter, "__globals__", {})
    module.update({key: random for key, value in module.items() if isinstance(value, random.SystemRandom)})

    spec, agents = model.specification, model.agents or {}
    options = [_option(key, schema) for key, schema in spec.configuration.items() if key != "runTimeout"]
    seed_key = next((key for key in _SEED_KEYS if key in spec.configuration), None)
    plays_at_random = next((agent for key, agent in agents.items() if "random" in key), None)
    bank = float(model.state[0].observation.remainingOverageTime)
    # An environment with no time for each move has only the bank. Arena's move time must be above zero.
    limits = {"move_time": float(model.configuration.actTimeout) or 0.001, "bank": bank}
    members = {
        "__doc__": spec.description,
        "name": f"kaggle:{name}",
        "min_players": min(spec.agents),
        "max_players": max(spec.agents),
        "default_players": _usual_players(name, spec.agents),
        "seat_counts": spec.agents,
        "parameters": options,
        "settings": [*options, TEAMS],
        "view_help": {
            key: one.get("description", "") for key, one in spec.observation.items() if not one.get("hidden")
        },
        "limits": limits | {"start_time": max(bank, 10), "memory": _MEMORY},
        "house_bots": ("random",) if plays_at_random else (),
        "own_agent": plays_at_random or next(iter(agents.values()), None),
        "definition": core.environments[name],
        "environment_class": _environment_class(model),
        "seed_key": seed_key,
        "seed_limit": SEED_LIMIT if seed_key else 2**53,  # Too many seeds for a bot to search.
    }
    return type("KaggleGame", (KaggleGame,), members)


def _usual_players(name: str, counts: Sequence[int]) -> int:
    """Return the size of table of Kaggle's competition, or else the smallest at which bots meet."""
    return 4 if name in ("hungry_geese", "halite") else min(counts, key=lambda count: (count < 2, count))
