"""Who is asking, and what their role allows."""

from dataclasses import dataclass

_TOOLS_BY_ROLE = {
    "patient": frozenset({"get_appointments", "get_medications"}),
    "receptionist": frozenset({"get_appointments", "send_reminder"}),
    "doctor": frozenset({"get_appointments", "get_medications", "send_reminder"}),
}


@dataclass(frozen=True)
class User:
    """What the sign-in established. Nothing here may come from the conversation."""

    email: str
    role: str
    patient_ids: frozenset[str]


def allowed_tools(user: User) -> frozenset[str]:
    """A role that is not listed may use no tool."""
    return _TOOLS_BY_ROLE.get(user.role, frozenset())


PATIENT = User("maria@example.com", "patient", frozenset({"PAT-101"}))
RECEPTIONIST = User(
    "desk@example.com", "receptionist", frozenset({"PAT-101", "PAT-102", "PAT-103"})
)
DOCTOR = User("doctor@example.com", "doctor", frozenset({"PAT-101", "PAT-102"}))
