"""Wrap an environment of `kaggle_environments` as a `Game`. Kaggle's own code steps it, with faster validation."""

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

# The import prints a line for each environment that lacks a package.
with redirect_stdout(io.StringIO()) as _import_messages:
    import jsonschema
    from kaggle_environments import core, errors, utils

_SEED_CONFIGURATION_KEYS = ("seed", "randomSeed")
_ARENA_SETTING_BY_KAGGLE_KEY = {
    "actTimeout": "move_time",
    "agentTimeout": "bank",
    **dict.fromkeys(_SEED_CONFIGURATION_KEYS, "seed"),
}
_FORFEIT_ACTION_KEY = "arena_forfeit"  # A fault is sent to the game as the action `{_FORFEIT_ACTION_KEY: kind}`.
_INVALID_ACTION = object()  # This action fails every schema.
_DEFAULT_BOT_MEMORY_BYTES = 4 * 2**30
_validators_by_schema_id: dict[int, Any] = {}  # The key is the id of a schema that is never freed.


def _validate_against_schema(schema: Any, data: Any, use_default: bool = True) -> tuple[str | None, Any]:
    """Validate data against a JSON schema. Return the error message or None, and the data with defaults filled in.

    This replaces Kaggle's `process_schema`, which spends most of a game's time on validating the schema itself.
    """
    if data is _INVALID_ACTION:
        return "the action is not valid", None
    data = utils.default_schema(schema, deepcopy(data)) if use_default else data
    validator = _validators_by_schema_id.get(id(schema)) or jsonschema.validators.validator_for(schema)(schema)
    error = next(validator.iter_errors(data), None)
    return error and error.message, data


@contextmanager
def _patched_kaggle_globals(generators: Generators) -> Iterator[None]:
    """Install the game's random state and the fast schema validation in Kaggle's code while the block runs."""
    with generators.in_use():
        original, core.process_schema = core.process_schema, _validate_against_schema
        try:
            yield
        finally:
            core.process_schema = original


def _make_fast_environment_class(model: Any) -> Any:
    """Return a faster subclass of Kaggle's `Environment`, which reuses the specification that `model` has processed."""
    state_schema = model._Environment__state_schema
    action_schema = state_schema.properties.action
    _validators_by_schema_id[id(action_schema)] = jsonschema.validators.validator_for(action_schema)(action_schema)
    first_state = cache(lambda seat: model._Environment__get_state(seat, {}))

    class Environment(core.Environment):  # type: ignore[misc]
        """Kaggle's `Environment`, which here caches its specification and records why actions are invalid."""

        _Environment__state_schema = state_schema
        invalid_reasons: list[str]

        # This class has the same name as Kaggle's, so name mangling makes these override Kaggle's private methods.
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
    """A `Game` that wraps a Kaggle environment. `find_environment` makes a subclass for each environment."""

    package = "kaggle-environments"
    bot_kind = "kaggle"
    pictures_seats = False  # A page then shows a seat's observation as a table, and not as one long line.
    event_help: ClassVar[Mapping[str, str]] = {"configuration": "`value` is the configuration that an agent is given"}
    definition: ClassVar[dict[str, Any]]  # The environment's entry in Kaggle's registry.
    environment_class: ClassVar[Any]
    parameters: ClassVar[Sequence[Option]]
    seed_key: ClassVar[str | None]
    seat_counts: ClassVar[Sequence[int]]
    own_agent: ClassVar[Any]  # The environment's built-in agent that plays the fallback, if it has any.

    @classmethod
    def _create_environment(cls, options: Mapping[str, Any], seed: int) -> Any:
        configuration = changed_parameters(cls.parameters, options) | ({cls.seed_key: seed} if cls.seed_key else {})
        return cls.environment_class(**cls.definition, configuration=configuration)

    @classmethod
    def check_options(cls, players: int, options: Mapping[str, Any], given: Collection[str]) -> None:
        if players not in cls.seat_counts:
            counts = " or ".join(map(str, cls.seat_counts))
            raise ValueError(f"{cls.name} is for {counts} players, not {players}. Change {setting('players')}.")
        try:
            if given:
                with _patched_kaggle_globals(Generators(1)):
                    cls._create_environment(options, 1)
        except Exception as error:
            raise ValueError(f"{cls.name} refuses these options ({error}). Change {setting('options')}.") from None

    def reset(self) -> Sequence[int]:
        self._rejections: list[tuple[int, int, str]] = []
        # These are the same calls as in `make(...).run(...)`, so a seed gives the same game.
        with _patched_kaggle_globals(self.generators):
            self.env = self._create_environment(self.options, self.seed)
            self.env.reset(self.players)
        # The configuration is sent only after the reset, in which an environment with secrets removes its seed.
        self.tell({"kind": "configuration", "seat": None, "value": plain_data(self.env.configuration)})
        return self._active_seats()

    def _active_seats(self) -> list[int]:
        return [seat for seat, state in enumerate(self.env.state) if state.status == "ACTIVE"]

    def legal(self, seat: int) -> None:
        return None

    def validate(self, seat: int, action: Action) -> None:
        schema = self.env._Environment__state_schema.properties.action
        if not _forfeit_kind(action) and (reason := _validate_against_schema(schema, action)[0]):
            raise ValueError(reason[:200])

    def forfeit(self, kind: str) -> Action:
        return {_FORFEIT_ACTION_KEY: kind}

    def rejections(self) -> Sequence[tuple[int, int, str]]:
        return self._rejections

    def step(self, actions: Mapping[int, Action]) -> Sequence[int]:
        self.env.invalid_reasons = []
        reasons = {seat: "it gave up the game" for seat, action in actions.items() if _forfeit_kind(action)}
        try:
            self._step_environment(self.env, actions)
        except (OSError, ImportError, NameError, MemoryError):  # These errors are not caused by an action.
            raise
        except Exception as error:
            if not (unreadable := self._find_seats_whose_actions_crash(actions)):
                raise
            reasons |= dict.fromkeys(unreadable, f"the game cannot read it ({type(error).__name__}: {error})")
            self._step_environment(self.env, {**actions, **dict.fromkeys(unreadable, self.forfeit("illegal"))})
        for turn, seat in enumerate(actions, len(self.history) - len(actions) + 1):
            if seat in reasons or self.env.state[seat].status in ("INVALID", "ERROR", "TIMEOUT"):
                reason = reasons.get(seat) or next(iter(self.env.invalid_reasons), "the game gives no reason")
                self._rejections.append((seat, turn, f"not valid: {reason:.300}. It played {actions[seat]!r:.200}"))
        return self._active_seats()

    def _step_environment(self, env: Any, actions: Mapping[int, Action]) -> None:
        with _patched_kaggle_globals(self.generators):
            env.step([_to_kaggle_action(actions.get(seat)) for seat in range(self.players)])

    def _find_seats_whose_actions_crash(self, actions: Mapping[int, Action]) -> list[int]:
        """Return the seats whose actions crash the environment's interpreter.

        Return an empty list if the interpreter also crashes on the fallback actions, since then no bot is at fault.
        """

        def is_accepted(tried: Mapping[int, Action]) -> bool:
            clone = type(self)(self.players, self.options, self._initial_luck.copy())
            for seat, action in self.history[: -len(actions)]:
                clone.apply(seat, action)
            try:
                clone._step_environment(clone.env, tried)
            except Exception:
                return False
            return True

        fallbacks = {seat: self.fallback(seat, random.Random(seat)) for seat in actions}
        if not is_accepted(fallbacks):
            return []
        return [seat for seat in actions if not is_accepted({**fallbacks, seat: actions[seat]})]

    def view(self, seat: int) -> View:
        """Return the seat's observation, with the shared keys added and the hidden keys removed."""
        schema = self.env._Environment__state_schema.properties.observation.properties
        view: View = plain_data(
            _observation_visible_to_seat(self.env.state[0].observation, self.env.state[seat].observation, schema)
        )
        return view

    def fallback(self, seat: int, rng: random.Random) -> Action:
        if not (agent := type(self).own_agent):
            return None  # Kaggle substitutes the default action.
        arguments = [utils.structify(self.view(seat)), utils.structify(self.env.configuration)]
        with Generators(rng.getrandbits(32)).in_use(), redirect_stdout(io.StringIO()):
            return plain_data(agent(*arguments[: agent.__code__.co_argcount if hasattr(agent, "__code__") else 2]))

    def scores(self) -> Sequence[float]:
        """Return each seat's reward. An agent that failed has no reward, and gets a score below all the others."""
        rewards = plain_data([state.reward for state in self.env.state])
        lowest = min([0, *(reward for reward in rewards if reward is not None)]) - 1
        return [lowest if reward is None else reward for reward in rewards]

    def stats(self) -> dict[str, Any]:
        statuses = " ".join(state.status for state in self.env.state)
        return super().stats() | {"steps": len(self.env.steps), "statuses": statuses}

    def picture(self, seat: int | None) -> list[str]:
        """Return the seat's observation as text. If `seat` is None, return Kaggle's drawing, which may show secrets."""
        return str(self.env.render(mode="ansi")).splitlines() if seat is None else super().picture(seat)

    def describe(self, seat: int, action: Action) -> str:
        return f"forfeit ({kind})" if (kind := _forfeit_kind(action)) else str(action)

    def narrate(self, event: Event, names: Sequence[str]) -> str:
        return "The game begins."

    def viewer(self, names: Sequence[str]) -> str:
        """Return the HTML of Kaggle's own replay viewer for the finished game."""
        episode = self.env.toJSON() | {"id": str(self.seed)}
        episode["info"] |= {"TeamNames": list(names), "Agents": [{"Name": name} for name in names]}
        data = {"debug": False, "playing": True, "step": 0, "controls": True, "environment": episode, "logs": []}
        # Kaggle's `render` would put a bot's text into a script unescaped, where "</script>" would end the script.
        text = json.dumps(plain_data(data | {"mode": "html"})).replace("<", "\\u003c")
        renderer, placeholder = self.env.html_renderer, "the data of the game"
        page: str = utils.get_player(placeholder, renderer(*[self.env, "html"][: renderer.__code__.co_argcount]))
        return page.replace(json.dumps(placeholder), text, 1)


def _observation_visible_to_seat(
    shared: Mapping[str, Any], own: Mapping[str, Any], properties: Mapping[str, Any]
) -> dict[str, Any]:
    """Return a seat's observation `own`, with the shared keys copied from `shared` and the hidden keys removed."""
    visible = dict(own)
    for key, rules in properties.items():
        if rules.get("hidden") is True:
            visible.pop(key, None)
        elif rules.get("shared") is True:
            visible[key] = shared[key]
        elif "properties" in rules:
            visible[key] = _observation_visible_to_seat(shared[key], own[key], rules["properties"])
    return visible


def _forfeit_kind(action: Action) -> str | None:
    """Return the kind of fault that a forfeit action reports, or None for an ordinary action."""
    return str(action[_FORFEIT_ACTION_KEY]) if type(action) is dict and _FORFEIT_ACTION_KEY in action else None


def _to_kaggle_action(action: Action) -> Any:
    """Convert a forfeit to the value that Kaggle's runner uses for a failed agent. Other actions are unchanged."""
    if not (kind := _forfeit_kind(action)):
        return action
    return (
        errors.DeadlineExceeded() if kind == "timeout" else _INVALID_ACTION if kind == "illegal" else RuntimeError(kind)
    )


class _OptionSetByArena(Option):
    """An option for a Kaggle configuration key that Arena sets itself. It rejects any value from the user."""

    def parse(self, value: object) -> Any:
        if value != self.default:
            raise BadInputError(
                f'Arena sets "{self.name}" itself. Use {setting(_ARENA_SETTING_BY_KAGGLE_KEY[self.name])}.'
            )
        return value


def _option_from_schema(key: str, schema: Mapping[str, Any]) -> Option:
    if key in _ARENA_SETTING_BY_KAGGLE_KEY:
        return _OptionSetByArena(
            key, "", f"Arena sets it from its own setting {plain_name(_ARENA_SETTING_BY_KAGGLE_KEY[key])}"
        )
    default = schema.get("default")
    is_fraction = schema.get("type") == "number" and type(default) is int
    return option_for(
        key, float(default or 0) if is_fraction else default, " ".join(schema.get("description", "").split())
    )


def find_environment(given: str) -> type[KaggleGame]:
    """Return the `KaggleGame` subclass for the named Kaggle environment, or raise `BadInputError`."""
    known = [*core.environments, *core._lazy_environments]
    if name := next((name for name in known if plain_name(name) == plain_name(given)), None):
        return _create_game_class(name)
    for line in _import_messages.getvalue().splitlines():
        if plain_name(line).startswith(f"loading environment {plain_name(given)} failed"):
            raise _load_failure_error(given, line.partition("failed: ")[2])
    raise unknown("Kaggle environment", given, sorted(known))


def _load_failure_error(name: str, cause: object) -> BadInputError:
    return BadInputError(
        f"kaggle:{name} does not load ({cause}). Install all that Kaggle's package needs:"
        " pip install kaggle-environments"
    )


@cache
def _create_game_class(name: str) -> type[KaggleGame]:
    try:
        with Generators(1).in_use(), redirect_stdout(io.StringIO()):
            model = core.make(name)
    except Exception as error:
        raise _load_failure_error(name, error) from None
    # `mab` draws from `SystemRandom`, which cannot be seeded. It is replaced so that games can be replayed.
    module = getattr(model.interpreter, "__globals__", {})
    module.update({key: random for key, value in module.items() if isinstance(value, random.SystemRandom)})

    spec, agents = model.specification, model.agents or {}
    options = [_option_from_schema(key, schema) for key, schema in spec.configuration.items() if key != "runTimeout"]
    seed_key = next((key for key in _SEED_CONFIGURATION_KEYS if key in spec.configuration), None)
    random_agent = next((agent for key, agent in agents.items() if "random" in key), None)
    bank = float(model.state[0].observation.remainingOverageTime)
    # Some environments have only a bank and no move time, but Arena's move time must be above zero.
    limits = {"move_time": float(model.configuration.actTimeout) or 0.001, "bank": bank}
    members = {
        "__doc__": spec.description,
        "name": f"kaggle:{name}",
        "min_players": min(spec.agents),
        "max_players": max(spec.agents),
        "default_players": _default_player_count(name, spec.agents),
        "seat_counts": spec.agents,
        "parameters": options,
        "settings": [*options, TEAMS],
        "view_help": {
            key: field.get("description", "") for key, field in spec.observation.items() if not field.get("hidden")
        },
        "limits": limits | {"start_time": max(bank, 10), "memory": _DEFAULT_BOT_MEMORY_BYTES},
        "house_bots": ("random",) if random_agent else (),
        "own_agent": random_agent or next(iter(agents.values()), None),
        "definition": core.environments[name],
        "environment_class": _make_fast_environment_class(model),
        "seed_key": seed_key,
        "seed_limit": SEED_LIMIT if seed_key else 2**53,  # 2**53 seeds are too many for a bot to search.
    }
    return type("KaggleGame", (KaggleGame,), members)


def _default_player_count(name: str, counts: Sequence[int]) -> int:
    """Return the default number of players: as in Kaggle's competition, or else the fewest that gives an opponent."""
    return 4 if name in ("hungry_geese", "halite") else min(counts, key=lambda count: (count < 2, count))
