package io.dovetail.master.core.history;

import com.google.common.collect.Lists;
import io.dovetail.api.SafeText;
import io.dovetail.api.history.EventType;
import io.dovetail.api.history.JobDiagnostics;
import io.dovetail.api.history.TimelineEvent;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.function.LongFunction;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Holds a job's events, joins repeated ones, and writes each to the log. Times are by the wall clock. For the loop only.
 */
final class Timeline {
    private static final Logger LOG = LoggerFactory.getLogger(Timeline.class);

    static final int MAX_EVENTS = 200;

    /** The first events are never dropped, since later ones are often only their consequences. */
    private static final int FIRST_EVENTS = 50;

    /** Equal events that are closer than this count as one, and an event is logged again once it is this old. */
    private static final long BURST_MILLIS = 10_000;

    /** The times of one wait differ by this much between its reports. */
    private static final long JITTER_MILLIS = 1_000;

    private static final Set<EventType> HARMLESS =
            Set.of(EventType.LOCAL, EventType.RECOVERY, EventType.RERUN, EventType.FAILURE);

    /** What an event is about. {@code detail} tells events apart that are otherwise equal. */
    record Subject(EventType type, String worker, String result, String detail) {}

    private static final class Entry {
        final @Nullable Subject subject;
        TimelineEvent event;
        long lastTime;
        long count;
        String logged = "";

        Entry(@Nullable Subject subject, TimelineEvent event) {
            this.subject = subject;
            this.event = event;
            this.lastTime = event.time();
        }
    }

    private final List<Entry> entries = new ArrayList<>();
    private final Supplier<String> jobTitle;
    private long omitted;

    Timeline(Supplier<String> jobTitle) {
        this.jobTitle = jobTitle;
    }

    /** Puts a previous master's events first. That master has logged them. */
    void continueFrom(JobDiagnostics before) {
        entries.addAll(0, Lists.transform(before.timeline(), event -> new Entry(null, event)));
        omitted += before.omittedEvents();
    }

    void add(EventType type, String result, long now, String message) {
        count(new Subject(type, "", result, message), now, 1, count -> message);
    }

    /** Adds {@code more} occurrences. {@code message} gets the number of all that the event stands for. */
    void count(Subject subject, long now, long more, LongFunction<String> message) {
        Entry entry = entryOf(subject, now, now, BURST_MILLIS);
        entry.count += more;
        update(entry, entry.event.time(), 0, message.apply(entry.count));
    }

    /** Adds a period, or extends one that it overlaps. {@code message} gets the length of the whole. */
    void span(Subject subject, long start, long end, LongFunction<String> message) {
        Entry entry = entryOf(subject, start, end, JITTER_MILLIS);
        long first = Math.min(start, entry.event.time());
        update(entry, first, entry.lastTime - first, message.apply(entry.lastTime - first));
    }

    private Entry entryOf(Subject subject, long start, long end, long gap) {
        for (Entry entry : Lists.reverse(entries)) {
            if (subject.equals(entry.subject) && start <= entry.lastTime + gap && end >= entry.event.time() - gap) {
                entry.lastTime = Math.max(entry.lastTime, end);
                return entry;
            }
        }
        Entry added = new Entry(
                subject, new TimelineEvent(start, subject.type.name(), 0, subject.worker, subject.result, ""));
        added.lastTime = end;
        while (entries.size() >= MAX_EVENTS) {
            // A period that still grows would come back at once, so the event that changed least recently goes.
            Entry oldest = Collections.min(
                    entries.subList(FIRST_EVENTS, entries.size()), Comparator.comparingLong(entry -> entry.lastTime));
            log(oldest);
            entries.remove(oldest);
            omitted++;
        }
        entries.add(added);
        return added;
    }

    private static void update(Entry entry, long time, long duration, String message) {
        TimelineEvent old = entry.event;
        String text = SafeText.clip(SafeText.asLine(message), TimelineEvent.MAX_MESSAGE_LENGTH);
        entry.event = new TimelineEvent(time, old.type(), duration, old.worker(), old.result(), text);
    }

    /** Logs the new events, and those that have changed since and now have their final figures. */
    void logChanges(long now, boolean hasEnded) {
        for (Entry entry : entries) {
            if (entry.logged.isEmpty() || hasEnded || now - entry.lastTime > BURST_MILLIS) {
                log(entry);
            }
        }
    }

    private void log(Entry entry) {
        if (entry.subject == null || entry.logged.equals(entry.event.message())) {
            return;
        }
        entry.logged = entry.event.message();
        if (HARMLESS.contains(entry.subject.type)) {
            LOG.info("Job {}: {}", jobTitle.get(), SafeText.printable(entry.logged));
        } else {
            LOG.warn("Job {}: {}", jobTitle.get(), SafeText.printable(entry.logged));
        }
    }

    List<TimelineEvent> events() {
        return entries.stream()
                .map(entry -> entry.event)
                .sorted(Comparator.comparingLong(TimelineEvent::time))
                .toList();
    }

    long omitted() {
        return omitted;
    }
}
