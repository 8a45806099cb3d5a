"""Where a session's storage comes from. Ranks and replicas have loaders of their own."""

from typing import TYPE_CHECKING

from tisim.backend import Backend
from tisim.dynamics import Dynamics
from tisim.dynamics.roles import Roles
from tisim.engine.device import Loaded
from tisim.engine.engine import Engine
from tisim.errors import InputError
from tisim.fields.frame import Frame
from tisim.forces.binding import Binding
from tisim.forces.model import Model
from tisim.parallel.launch import world
from tisim.system import System

if TYPE_CHECKING:
    from tisim.engine.session import Session


class Loader:
    """Puts a session on the device, in storage of its own."""

    copies = 1  # how many systems share the device
    keeps_images = True

    def check_model(self, model: Model, binding: Binding) -> None:
        """Raises InputError for one that it cannot load."""

    def check_dynamics(self, dynamics: Dynamics) -> None:
        """Likewise."""

    def check_company(self) -> None:
        """Raises InputError unless the ranks that act together now are those that it loads for."""
        if world().size > 1:
            raise InputError(
                "this Simulation was made within `with tisim.parallel.alone():`, so it can run only within one"
            )

    def engine(self, session: "Session", device: Backend, system: System, frame: Frame, roles: Roles) -> Engine:
        loaded = Loaded(device, system, session.binding, session.seed, session.ids, session.time, frame)
        return Engine(loaded, session.step, session.clock, roles)
