"""Making a tournament's bots ready to run, and leaving out those that cannot be."""

from collections.abc import Callable

from arena.errors import BadInputError
from arena.programs.errors import BuildError, CannotRunHereError
from arena.programs.prepare import Preparer
from arena.programs.source import Source
from arena.records import Program
from arena.sandbox.errors import MachineError
from arena.workers.pool import WorkerPool


class Admission:
    """Nobody may be awake, and one bot must not cost the night."""

    def __init__(self, preparer: Preparer, pool: WorkerPool, say: Callable[[str], None]) -> None:
        self._preparer = preparer
        self._pool = pool
        self._say = say
        self.left_out: list[str] = []
        self._for_the_machine = False

    async def admit(self, name: str, source: Callable[[], Source], insist: bool = False) -> Program | None:
        """With `insist`, what is wrong with the bot itself is an error. What the machine lacks never is."""
        try:
            program = await self._preparer.prepare(source())
            if obstacle := await self._pool.obstacle(program):
                raise CannotRunHereError(obstacle)
        except CannotRunHereError as error:
            self._for_the_machine = True
            self._leave_out(name, error)
        except (BuildError, BadInputError) as error:
            if insist:
                raise BadInputError(f"{name}: {error}" if isinstance(error, BuildError) else str(error)) from None
            self._leave_out(name, error)
        else:
            return program
        return None

    def _leave_out(self, name: str, reason: Exception) -> None:
        if name not in self.left_out:
            self.left_out.append(name)
            for line in f"Warning: a bot is left out, with no fault. {name}: {reason}".split("\n"):
                self._say(line)

    def check_the_machine_has_all(self) -> None:
        """For where it would cost a bot its place to be left out."""
        if self._for_the_machine:
            raise MachineError(
                "this tournament needs all its bots, and one cannot run here. Mend that as the warning above says."
            )

    def too_few(self) -> Exception:
        if self._for_the_machine:
            return MachineError("too few bots can run on this machine. Mend it as the warnings above say.")
        return BadInputError("too few bots can be run. Mend those that were left out, or submit others.")
