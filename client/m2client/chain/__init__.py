"""Memory within a task: a line for each past step in place of its observation and reasoning. Needs no server."""

from m2client.chain.compaction import compact_messages
from m2client.chain.lines import SUMMARY_INSTRUCTION, Summary, parse_summary
from m2client.chain.recall import RECALL_TOOL, RECALL_TOOL_ANTHROPIC, RECALL_TOOL_OPENAI, recall_observation
from m2client.chain.replay import StepSummary, summarise
from m2client.chain.running import SummaryChain

__all__ = [
    "RECALL_TOOL",
    "RECALL_TOOL_ANTHROPIC",
    "RECALL_TOOL_OPENAI",
    "SUMMARY_INSTRUCTION",
    "StepSummary",
    "Summary",
    "SummaryChain",
    "compact_messages",
    "parse_summary",
    "recall_observation",
    "summarise",
]
