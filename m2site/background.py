"""All that runs outside a request. The settings hand these tables to the code that runs them."""

from datetime import timedelta

from jobs.kinds import JobKind

# Durable work for one project, which a Celery worker does in turns.
JOBS: dict[str, str] = {
    JobKind.DELETE_PROJECT: "console.tasks.delete_project",
    JobKind.EXPIRE_TRAJECTORIES: "console.tasks.expire_trajectories",
    JobKind.RECORD_OUTCOMES: "effects.tasks.outcomes.record_outcomes",
    JobKind.EXPIRE_RETRIEVALS: "effects.tasks.retrievals.expire_retrievals",
    JobKind.CHECK_BANK: "effects.tasks.health.check_bank",
    JobKind.REPLAY_RULE: "effects.recurrence.replay_rule",
    JobKind.EXTRACT: "extraction.llm.job.run_extraction",
    JobKind.EXTRACT_NEW: "extraction.tasks.llm.start_automatically",
    JobKind.MINE: "extraction.tasks.mining.mine",
    JobKind.ADD_FOOTPRINTS: "extraction.tasks.mining.add_footprints",
    JobKind.BACKTEST: "serving.tasks.run_backtests",
    JobKind.EMBED: "insights.tasks.embedding.embed",
    JobKind.CHANGE_ENCODER: "insights.tasks.embedding.change_encoder",
    JobKind.READ_RULES: "insights.tasks.imports.read_rules",
    JobKind.READ_TRACES: "trajectories.tasks.traces.read_traces",
    JobKind.READ_LOGS: "trajectories.tasks.uploads.read_logs",
}

# Brief housekeeping that each worker process does about this often. Long work belongs in a job.
CHORES = {
    "console.tasks.find_expired_trajectories": timedelta(hours=1),
    "effects.tasks.retrievals.notice_old_retrievals": timedelta(hours=1),
    "effects.tasks.outcomes.sweep_early_reports": timedelta(minutes=1),
    "effects.tasks.retrievals.embed_recent_retrievals": timedelta(seconds=15),
    "effects.tasks.health.notice_unchecked_banks": timedelta(hours=1),
    # Uploads that arrive within this time are read together, so that the model gets fewer, fuller calls.
    "extraction.tasks.llm.look_for_new_trajectories": timedelta(minutes=10),
    "serving.tasks.delete_old_backtests": timedelta(hours=1),
    "insights.actions.blocks.forget_old_sights": timedelta(hours=1),
    "extraction.tasks.mining.notice_new_miners": timedelta(minutes=1),
    "extraction.tasks.mining.notice_failed_uploads": timedelta(minutes=1),
    "insights.tasks.embedding.notice_new_encoder": timedelta(seconds=30),
    "trajectories.otlp.traces.erase_old_spans": timedelta(minutes=1),
    "trajectories.tasks.traces.notice_finished_traces": timedelta(seconds=15),
    "trajectories.tasks.uploads.erase_unread_files": timedelta(minutes=10),
    "jobs.tasks.delete_old_jobs": timedelta(hours=1),
    "jobs.tasks.index_text": timedelta(seconds=1),
    "teams.tasks.delete_ended_sessions": timedelta(hours=1),
    "common.database.refresh_statistics": timedelta(seconds=20),
    "common.database.drop_deleted_rows": timedelta(minutes=1),
}


def threads(lease_seconds: float) -> dict[str, float]:
    """What a process repeats on a thread of its own once it first needs it, with the seconds between rounds."""
    return {
        "serving.live.follow_changes": 0.2,
        "serving.live.load_new_banks": 0.25,
        "serving.records.buffer.flush_retrievals": 0.5,
        "serving.records.checks.flush_fired": 5,
        "trajectories.abandoned_files.discard_left_behind": 2,
        "jobs.actions.wake_worker": 3,
        "teams.keyring.recheck_keys": 1,
        "teams.keyring.note_key_use": 1,
        "jobs.runner.renew_leases": lease_seconds / 5,
    }
