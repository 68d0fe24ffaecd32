package io.dovetail.worker.rest;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.collect.Iterables;
import io.dovetail.api.Durations;
import io.dovetail.api.Engine;
import io.dovetail.api.history.EventType;
import io.dovetail.api.history.JobDiagnostics;
import io.dovetail.api.history.JobRecord;
import io.dovetail.api.history.JobState;
import io.dovetail.api.history.TimelineEvent;
import java.time.Duration;
import java.util.OptionalLong;

/** Writes a job's timeline as JSON, and adds what the job's master cannot record itself. */
final class TimelineJson {
    private TimelineJson() {}

    /** {@code silentMillis} is how long a running job's JobManager has been silent, if it counts as silent. */
    static void write(JobRecord job, OptionalLong silentMillis, ArrayNode json) {
        job.diagnostics().timeline().forEach(event -> write(event, json.addObject()));
        if (job.diagnostics().equals(JobDiagnostics.NONE)) {
            job.losses().forEach(loss -> write(eventOf(job, loss), json.addObject()));
        }
        long lastUpdate = job.summary().updateTime();
        String master = Engine.of(job.summary().cluster()).master;
        String type = EventType.JOBMANAGER_SILENT.name();
        if (job.summary().state() == JobState.EXPIRED) {
            String message = "The " + master + " sent nothing after this, and the job's record expired."
                    + " Look for the cause in that " + master + "'s log.";
            write(new TimelineEvent(lastUpdate, type, 0, "", "", message), json.addObject());
        } else if (silentMillis.isPresent()) {
            long millis = silentMillis.getAsLong();
            String message = "No worker that answers has heard from the " + master + " for " + Durations.format(millis)
                    + ". Unless it returns or another takes over, the job's data is deleted "
                    + Durations.formatExactly(Duration.ofMillis(job.summary().leaseMillis()))
                    + " after its last heartbeat.";
            write(new TimelineEvent(lastUpdate, type, millis, "", "", message), json.addObject());
        }
    }

    /** A record without diagnostics has only its losses. */
    private static TimelineEvent eventOf(JobRecord job, JobRecord.Loss loss) {
        int index = Iterables.indexOf(job.results(), result -> result.id().equals(loss.result()));
        String message = (loss.partitions() == 1 ? "1 partition" : loss.partitions() + " partitions") + " of "
                + (index < 0 ? "result " + loss.result() : job.labelOf(index))
                + (loss.partitions() == 1 ? " was lost." : " were lost.");
        return new TimelineEvent(loss.time(), EventType.LOSS.name(), 0, "", loss.result(), message);
    }

    private static void write(TimelineEvent event, ObjectNode json) {
        json.put("timestamp", event.time()).put("type", event.type()).put("message", event.message());
        if (event.durationMillis() > 0) {
            json.put("duration", event.durationMillis());
        }
        if (!event.worker().isEmpty()) {
            json.put("worker", event.worker());
        }
        if (!event.result().isEmpty()) {
            json.put("result", event.result());
        }
    }
}
