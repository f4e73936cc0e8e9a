"""Both of an agent's memories: the team's approved insights across tasks, and a summary chain within one."""

from m2client.chain import SUMMARY_INSTRUCTION, SummaryChain, compact_messages, recall_observation
from m2client.client import AsyncClient, AsyncRun, Client, Run
from m2client.errors import M2Error
from m2client.guidance import Guidance, Insight
from m2client.trajectory import Step, Trajectory

__all__ = [
    "SUMMARY_INSTRUCTION",
    "AsyncClient",
    "AsyncRun",
    "Client",
    "Guidance",
    "Insight",
    "M2Error",
    "Run",
    "Step",
    "SummaryChain",
    "Trajectory",
    "compact_messages",
    "recall_observation",
]
