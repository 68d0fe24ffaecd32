package io.dovetail.api.history;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Streams;
import io.dovetail.api.Encoders;
import io.dovetail.api.TaggedFields;
import io.netty.buffer.ByteBuf;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * The last part of a job's record, which explains the job's run. Release 0.1.0 neither writes nor reads it.
 *
 * @param settings the job's settings in effect, by key
 * @param results in the order of {@link JobRecord#results}
 * @param timeline oldest first
 * @param omittedEvents how many events did not fit into the timeline
 * @param resultNumbers the number of each result in its job, if the record has dropped some; else empty
 */
public record JobDiagnostics(
        Map<String, String> settings,
        List<ResultInfo> results,
        List<TimelineEvent> timeline,
        long omittedEvents,
        List<Long> resultNumbers) {
    public static final JobDiagnostics NONE = new JobDiagnostics(Map.of(), List.of(), List.of(), 0);

    private static final int SETTINGS = 1;
    private static final int RESULTS = 2;
    private static final int TIMELINE = 3;
    private static final int OMITTED_EVENTS = 4;
    private static final int RESULT_NUMBERS = 5;

    public JobDiagnostics(
            Map<String, String> settings, List<ResultInfo> results, List<TimelineEvent> timeline, long omittedEvents) {
        this(settings, results, timeline, omittedEvents, List.of());
    }

    /** Estimates the size on the heap, erring on the high side. */
    public long heapBytes() {
        Stream<String> texts = Streams.concat(
                settings.keySet().stream(),
                settings.values().stream(),
                results.stream().map(ResultInfo::producerName),
                results.stream().flatMap(result -> result.consumerNames().stream()),
                timeline.stream()
                        .flatMap(event -> Stream.of(event.type(), event.worker(), event.result(), event.message())));
        return texts.mapToLong(text -> 128 + 2L * text.length()).sum() + 32L * resultNumbers.size();
    }

    void writeTo(ByteBuf out) {
        TaggedFields.write(out, SETTINGS, List.copyOf(settings.entrySet()), (setting, to) -> {
            Encoders.writeString(to, setting.getKey());
            Encoders.writeString(to, setting.getValue());
        });
        TaggedFields.write(out, RESULTS, results, ResultInfo::writeTo);
        TaggedFields.write(out, TIMELINE, timeline, TimelineEvent::writeTo);
        List<Long> omitted = omittedEvents == 0 ? List.of() : List.of(omittedEvents);
        TaggedFields.write(out, OMITTED_EVENTS, omitted, (count, to) -> to.writeLong(count));
        TaggedFields.write(out, RESULT_NUMBERS, resultNumbers, (number, to) -> to.writeLong(number));
    }

    /** Takes the rest of the bytes. */
    static JobDiagnostics read(ByteBuf in) {
        TaggedFields fields = TaggedFields.read(in);
        return new JobDiagnostics(
                ImmutableMap.copyOf(
                        fields.list(SETTINGS, from -> Map.entry(Encoders.readString(from), Encoders.readString(from)))),
                fields.list(RESULTS, ResultInfo::read),
                fields.list(TIMELINE, TimelineEvent::read),
                fields.list(OMITTED_EVENTS, ByteBuf::readLong).stream()
                        .findFirst()
                        .orElse(0L),
                fields.list(RESULT_NUMBERS, ByteBuf::readLong));
    }
}
