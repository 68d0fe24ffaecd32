package io.dovetail.benchmark;

import static java.util.stream.Collectors.joining;

import com.google.common.base.Verify;
import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import io.dovetail.benchmark.Contender.Result;
import io.dovetail.it.poll.Poll;
import io.dovetail.testing.Minio;
import io.dovetail.testing.ProcessCluster;
import io.dovetail.testing.WorkerProcess;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.ToDoubleFunction;

/**
 * Measures what a backup and a full disk cost {@code bulk}. Both clusters of a workload have the same MinIO behind their
 * worker, so they differ in one setting. They warm up with a whole job, since a smaller one would upload too little.
 */
final class WithObjectStore {
    private static final int DATA_OVER_LIMIT = 5;

    /** The least that {@code --disk-limit} takes. */
    private static final long MIN_LIMIT_BYTES = 32 << 20;

    /** {@code traffic} and MinIO's CPU time include the deletions that follow the job. */
    private record Round(Result result, Traffic untilJobEnd, Traffic traffic, double minioCpuSeconds) {
        /** Probes and leases take a few bytes too. */
        boolean hasUploadedData() {
            return traffic.uploadedBytes() > 1024;
        }
    }

    private final Run run;
    private final Minio minio;
    private final Load load;

    private WithObjectStore(Run run, Minio minio) {
        this.run = run;
        this.minio = minio;
        this.load = Jobs.BULK.scaled(run.scale());
    }

    static void backup(Run run) throws IOException {
        try (Minio minio = Minio.start(run.newFolder())) {
            new WithObjectStore(run, minio).compareBackup();
        }
    }

    static void overflow(Run run) throws IOException {
        try (Minio minio = Minio.start(run.newFolder())) {
            new WithObjectStore(run, minio).compareOverflow();
        }
    }

    private void compareBackup() throws IOException {
        try (Contender without = run.contenders().start("no-backup", plan -> plan.objectStore(minio));
                Contender with = run.contenders()
                        .start("backup", plan -> plan.objectStore(minio).set("dovetail.backup", true))) {
            runOn(without);
            runOn(with);
            List<Round> rounds = compare(without, with);
            run.print(
                    "  uploaded before the job ended: %s MB, or %s of the data",
                    Samples.of(rounds, round -> round.untilJobEnd.uploadedBytes() / 1e6),
                    perByteWritten(rounds, round -> round.untilJobEnd.uploadedBytes()));
        }
    }

    private void compareOverflow() throws IOException {
        try (Contender unlimited = run.contenders().start("no-limit", plan -> plan.objectStore(minio))) {
            // Only a run tells how well the data compresses.
            long limit = (long) runOn(unlimited).traffic.writtenBytes() / DATA_OVER_LIMIT;
            Verify.verify(limit >= MIN_LIMIT_BYTES, "The disk limit would be below 32 MB; raise --scale");
            try (Contender limited = run.contenders()
                    .start("limit", plan -> plan.objectStore(minio).workerFlags("--disk-limit", "" + limit))) {
                runOn(limited);
                List<Round> rounds = compare(unlimited, limited);
                double peak = Samples.of(rounds, round -> round.result.storedMegabytes())
                        .most();
                run.print(
                        "  peak on disk: %.0f MB, or %.2f of the limit of %.0f MB",
                        peak, peak * 1e6 / limit, limit / 1e6);
            }
        }
    }

    /** Returns the rounds of {@code other}. */
    private List<Round> compare(Contender base, Contender other) throws IOException {
        ListMultimap<Contender, Round> rounds = ArrayListMultimap.create();
        Jobs.Job job = contender -> {
            Round round = runOn(contender);
            rounds.put(contender, round);
            return round.result;
        };
        Jobs.alternate(run, job, base, other);
        report(base.name(), rounds.get(base));
        report(other.name(), rounds.get(other));
        Verify.verify(
                rounds.get(base).stream().noneMatch(Round::hasUploadedData),
                "%s uploaded data too; give --dir a disk with more free space",
                base.name());
        Verify.verify(
                rounds.get(other).stream().anyMatch(Round::hasUploadedData),
                "%s uploaded nothing; raise --scale",
                other.name());
        reportRequests(rounds.get(other));
        return rounds.get(other);
    }

    private Round runOn(Contender contender) throws IOException {
        List<WorkerProcess> workers = contender.cluster().workers();
        Traffic before = Traffic.of(workers);
        double cpuBefore = minioCpuSeconds();
        AtomicReference<Traffic> atJobEnd = new AtomicReference<>(before);
        Result result = contender.run(load, () -> atJobEnd.set(Traffic.of(workers)));
        // Deleting is part of this job's cost, and must not slow the next.
        Poll.until(
                () -> minio.objects(ProcessCluster.PREFIX).isEmpty(),
                Duration.ofMinutes(2),
                () -> "an empty bucket; it still has " + minio.objects(ProcessCluster.PREFIX));
        return new Round(
                result,
                Objects.requireNonNull(atJobEnd.get()).since(before),
                Traffic.of(workers).since(before),
                minioCpuSeconds() - cpuBefore);
    }

    private double minioCpuSeconds() {
        return Processes.cpuSeconds(List.of(minio.process()));
    }

    private void report(String label, List<Round> rounds) {
        run.print(
                "  %-10s MinIO's CPU %s s, data %.0f MB, uploaded %.0f MB, downloaded %.0f MB",
                label,
                Samples.of(rounds, Round::minioCpuSeconds),
                Samples.of(rounds, round -> round.traffic.writtenBytes()).median() / 1e6,
                Samples.of(rounds, round -> round.traffic.uploadedBytes()).median() / 1e6,
                Samples.of(rounds, round -> round.traffic.downloadedBytes()).median() / 1e6);
    }

    private void reportRequests(List<Round> rounds) {
        run.print(
                "  requests per GB of data: %s",
                Traffic.REQUEST_KINDS.stream()
                        .map(kind -> kind.toUpperCase(Locale.ROOT) + " "
                                + perByteWritten(rounds, round -> 1e9 * round.traffic.requests(kind)))
                        .collect(joining(", ")));
    }

    private static Samples perByteWritten(List<Round> rounds, ToDoubleFunction<Round> figure) {
        return Samples.of(rounds, figure).over(Samples.of(rounds, round -> round.traffic.writtenBytes()));
    }
}
