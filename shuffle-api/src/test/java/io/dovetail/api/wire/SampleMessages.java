package io.dovetail.api.wire;

import io.dovetail.api.ClusterInfo;
import io.dovetail.api.Endpoint;
import io.dovetail.api.PartitionSpec;
import io.dovetail.api.WorkerAddress;
import io.dovetail.api.WorkerLocation;
import io.dovetail.api.history.JobDiagnostics;
import io.dovetail.api.history.JobRecord;
import io.dovetail.api.history.JobState;
import io.dovetail.api.history.JobSummary;
import io.dovetail.api.history.KnownWorker;
import io.dovetail.api.history.ObjectStoreInfo;
import io.dovetail.api.history.ResultInfo;
import io.dovetail.api.history.ResultRecord;
import io.dovetail.api.history.SnapshotRecord;
import io.dovetail.api.history.StoredJob;
import io.dovetail.api.history.TimelineEvent;
import io.dovetail.api.history.WorkerInfo;
import io.dovetail.api.wire.BucketMessages.BucketOrder;
import io.dovetail.api.wire.BucketMessages.BucketReport;
import io.dovetail.api.wire.BucketMessages.BucketStatus;
import io.dovetail.api.wire.BucketMessages.CheckBucket;
import io.dovetail.api.wire.ClusterMessages.AnnouncePeers;
import io.dovetail.api.wire.ClusterMessages.Cursor;
import io.dovetail.api.wire.ClusterMessages.Poll;
import io.dovetail.api.wire.ClusterMessages.PollResponse;
import io.dovetail.api.wire.ClusterMessages.Release;
import io.dovetail.api.wire.ClusterMessages.ReleaseResponse;
import io.dovetail.api.wire.ClusterMessages.UnregisterWorker;
import io.dovetail.api.wire.DrainMessages.DiscardReplica;
import io.dovetail.api.wire.DrainMessages.EpochReplicas;
import io.dovetail.api.wire.DrainMessages.LeaseState;
import io.dovetail.api.wire.DrainMessages.ListReplicas;
import io.dovetail.api.wire.DrainMessages.ReplicaList;
import io.dovetail.api.wire.DrainMessages.TransferLease;
import io.dovetail.api.wire.DrainMessages.WorkerStateChanged;
import io.dovetail.api.wire.HistoryMessages.GetJob;
import io.dovetail.api.wire.HistoryMessages.GetSizes;
import io.dovetail.api.wire.HistoryMessages.GetSnapshot;
import io.dovetail.api.wire.HistoryMessages.JobResponse;
import io.dovetail.api.wire.HistoryMessages.PutJob;
import io.dovetail.api.wire.HistoryMessages.SizesResponse;
import io.dovetail.api.wire.HistoryMessages.Sum;
import io.dovetail.api.wire.LeaseMessages.CopyOrder;
import io.dovetail.api.wire.LeaseMessages.Delay;
import io.dovetail.api.wire.LeaseMessages.EpochOrigin;
import io.dovetail.api.wire.LeaseMessages.Heartbeat;
import io.dovetail.api.wire.LeaseMessages.HeartbeatResponse;
import io.dovetail.api.wire.LeaseMessages.Lease;
import io.dovetail.api.wire.LeaseMessages.LivePartitions;
import io.dovetail.api.wire.LeaseMessages.MissedPartitions;
import io.dovetail.api.wire.LeaseMessages.Overflow;
import io.dovetail.api.wire.LeaseMessages.PartitionReport;
import io.dovetail.api.wire.LeaseMessages.ResultBytes;
import io.dovetail.api.wire.LeaseMessages.WorkerStatus;
import io.dovetail.api.wire.LookupMessages.Describe;
import io.dovetail.api.wire.LookupMessages.DescribeResponse;
import io.dovetail.api.wire.LookupMessages.Description;
import io.dovetail.api.wire.LookupMessages.Locate;
import io.dovetail.api.wire.LookupMessages.LocateResponse;
import io.dovetail.api.wire.ReadMessages.Finished;
import io.dovetail.api.wire.ReadMessages.Missing;
import io.dovetail.api.wire.ReadMessages.Preparing;
import io.dovetail.api.wire.ReadMessages.Read;
import io.dovetail.api.wire.ReadMessages.Selection;
import io.dovetail.api.wire.SessionMessages.Cancel;
import io.dovetail.api.wire.SessionMessages.Challenge;
import io.dovetail.api.wire.SessionMessages.ChangeId;
import io.dovetail.api.wire.SessionMessages.Credit;
import io.dovetail.api.wire.SessionMessages.Done;
import io.dovetail.api.wire.SessionMessages.ErrorResponse;
import io.dovetail.api.wire.SessionMessages.Hello;
import io.dovetail.api.wire.SessionMessages.Ping;
import io.dovetail.api.wire.SessionMessages.Proof;
import io.dovetail.api.wire.SessionMessages.Reason;
import io.dovetail.api.wire.SessionMessages.Welcome;
import io.dovetail.api.wire.StateMessages.AnnounceResponse;
import io.dovetail.api.wire.StateMessages.AnnounceState;
import io.dovetail.api.wire.StateMessages.DrainProgress;
import io.dovetail.api.wire.StateMessages.StateNotice;
import io.dovetail.api.wire.StateMessages.StateReport;
import io.dovetail.api.wire.WriteMessages.Abort;
import io.dovetail.api.wire.WriteMessages.Commit;
import io.dovetail.api.wire.WriteMessages.Move;
import io.dovetail.api.wire.WriteMessages.Open;
import io.dovetail.api.wire.WriteMessages.Reserve;
import io.dovetail.api.wire.WriteMessages.Stored;
import io.dovetail.api.wire.WriteMessages.Throttled;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.stream.Stream;
import org.roaringbitmap.RoaringBitmap;

/** One message of each type, with a different value in each field, and one for each constant that is sent by code. */
final class SampleMessages {
    private static final RoaringBitmap ODD = RoaringBitmap.bitmapOf(1, 3);
    private static final RoaringBitmap EVEN = RoaringBitmap.bitmapOf(2, 70_000);
    private static final RoaringBitmap SEVEN = RoaringBitmap.bitmapOf(7);
    private static final Endpoint WORKER = new Endpoint("worker.example", "192.0.2.1", 7470);
    private static final JobWorkerList WORKER_LIST = new JobWorkerList(5, List.of(WORKER.withZone("east")));
    private static final LivePartitions LIVE = new LivePartitions(9, ODD, true);
    private static final LeaseState LEASE_STATE = new LeaseState(1, 5_000, 4_000, 2, LIVE, WORKER_LIST);
    private static final WorkerLocation LOCATION =
            new WorkerLocation("east", Optional.of(new WorkerAddress("public.example", 7000)));
    private static final WorkerStatus STATUS = new WorkerStatus("it is full", 1, 2, 3, LOCATION);
    private static final PartitionSpec SPEC = new PartitionSpec(1, 2, 3, new byte[] {4, 5});
    private static final List<KnownWorker> PEERS = List.of(new KnownWorker(1, WORKER, 2));
    private static final Optional<String> OWNER = Optional.of("etl");

    private SampleMessages() {}

    static List<Message> all() {
        List<Message> all = new ArrayList<>(List.of(
                new Hello("n,,n=etl,r=abc", 5),
                new Welcome(1, "v=abc", 2, 3),
                new Ping(),
                new Cancel(),
                new Credit(1),
                new Done(),
                new Challenge("r=abc"),
                new Proof(List.of("p=old", "p=new")),
                new ChangeId(1),
                new Open(1, 5_000, SPEC, 900, 700),
                new Open(1, 5_000, SPEC, 900, 700, 2),
                new Stored(1),
                new Reserve(1),
                new Commit(1, 2, new long[] {0, 300, 1L << 40}),
                new Abort(1, 2, "no room"),
                new Move(),
                new Finished(ODD, 2),
                new Missing(ODD, "gone"),
                new Preparing(),
                new Heartbeat(
                        List.of(new Lease(
                                1,
                                2,
                                3,
                                5_000,
                                true,
                                LIVE,
                                List.of(new CopyOrder(WORKER, EVEN)),
                                WORKER_LIST,
                                4,
                                SEVEN)),
                        List.of(6L),
                        List.of(new EpochOrigin(7, 8, 9))),
                new HeartbeatResponse(
                        STATUS,
                        List.of(new PartitionReport(1, true, ODD, EVEN, SEVEN)),
                        List.of(2L),
                        List.of(new MissedPartitions(3, ODD, EVEN)),
                        List.of(new Overflow(4, 5, "no room")),
                        List.of(6L)),
                new Locate(1, 2, ODD, EVEN),
                new LocateResponse(EVEN, LIVE, WORKER_LIST, 1),
                new Describe(List.of(1L, 2L), 3),
                new DescribeResponse(List.of(new Description(1, SPEC, new byte[] {1, 2, 3}))),
                new GetSizes(1, ODD),
                new SizesResponse(List.of(new Sum(ODD, 700, new long[] {0, 900})), true),
                new GetJob(1, OWNER),
                new JobResponse(Optional.of(job(JobState.FINISHED))),
                new AnnouncePeers(PEERS),
                new Poll(new Cursor(1, 2, 3), true),
                new PollResponse(
                        new Cursor(1, 2, 3),
                        true,
                        List.of(new StoredJob(job(JobState.RUNNING).summary(), 4, 5)),
                        PEERS,
                        new WorkerInfo(
                                1,
                                2,
                                3,
                                7471,
                                LOCATION,
                                "it is full",
                                4,
                                5,
                                6,
                                7,
                                List.of(new WorkerInfo.DiskInfo("/data", 9, 8, "slow")),
                                Map.of(10L, 11L),
                                Optional.empty()),
                        Optional.of(Map.of(10L, "etl")),
                        Optional.empty()),
                new ReleaseResponse(1, true),
                new GetSnapshot(1, 2, true, false, OWNER),
                new DiscardReplica(),
                new TransferLease(1, LEASE_STATE),
                new ListReplicas(List.of(1L, 2L)),
                new ReplicaList(
                        1,
                        WorkerState.DRAINING,
                        STATUS,
                        List.of(new EpochReplicas(2, LEASE_STATE, true, EVEN, Map.of(3, 4L)))),
                new UnregisterWorker(1)));
        Stream.of(Reason.values()).forEach(reason -> all.add(new ErrorResponse(reason, "why")));
        Stream.of(ReadMessages.Mode.values())
                .forEach(mode -> all.add(new Read(1, mode, List.of(new Selection(SEVEN, 2, 3)), Map.of(7, 4))));
        Stream.of(JobState.values()).forEach(state -> all.add(new PutJob(job(state), OptionalLong.of(1))));
        Stream.of(Release.Mode.values()).forEach(mode -> all.add(new Release(1, List.of(2L), true, mode, OWNER)));
        Stream.of(WorkerState.values()).forEach(state -> all.add(new WorkerStateChanged(state, 1)));
        all.addAll(withDiagnostics());
        all.addAll(withWorkerStates());
        all.addAll(withBuckets());
        return all;
    }

    /** The messages of {@link Capability#KNOWS_BUCKETS}. */
    static List<Message> withBuckets() {
        BucketStatus bucket = new BucketStatus("s3://b/p", List.of(new BucketReport(1, true, SEVEN, ODD, EVEN)));
        PartitionReport report = new PartitionReport(1, false, EVEN, new RoaringBitmap(), new RoaringBitmap());
        ObjectStoreInfo store = new ObjectStoreInfo("s3://b/p", "slow", Map.of(1L, 2L), 3, 4, 5, 6, 7, 8);
        WorkerInfo info =
                new WorkerInfo(1, 2, 3, 7471, LOCATION, "", 4, 5, 6, 7, List.of(), Map.of(), Optional.of(store));
        StateNotice notice = new StateNotice(1, 2, 3, WorkerState.SERVING, 4, 5, 6, 7471);
        StateReport states = new StateReport(7, notice, DrainProgress.NONE, PEERS, List.of());
        return List.of(
                new Throttled("slow"),
                new CheckBucket(),
                new Heartbeat(List.of(), List.of(), List.of(), List.of(new BucketOrder(1, 2, true, ODD, 3))),
                new HeartbeatResponse(
                        STATUS,
                        List.of(report),
                        List.of(),
                        List.of(),
                        List.of(),
                        List.of(),
                        List.of(),
                        List.of(),
                        Optional.of(bucket)),
                new LocateResponse(EVEN, LivePartitions.all(), JobWorkerList.UNCHANGED, 1, SEVEN),
                new Describe(List.of(1L), 2, true),
                new DescribeResponse(List.of(), 1),
                new PollResponse(
                        Cursor.START, false, List.of(), List.of(), info, Optional.of(Map.of()), Optional.of(states)));
    }

    private static List<Message> withWorkerStates() {
        StateNotice notice = new StateNotice(1, 2, 3, WorkerState.DRAINING, 4, 5, 6, 7471);
        StateReport report = new StateReport(7, notice, new DrainProgress(8, 9, "no room"), PEERS, List.of(notice));
        WorkerInfo info =
                new WorkerInfo(1, 2, 3, 7471, LOCATION, "", 4, 5, 6, 7, List.of(), Map.of(), Optional.empty());
        return List.of(
                new AnnounceState(7, notice, PEERS.get(0).endpoint(), true),
                new AnnounceResponse("no route", report),
                new PollResponse(
                        Cursor.START, false, List.of(), List.of(), info, Optional.of(Map.of()), Optional.of(report)));
    }

    /** The messages that need {@link Capability#DIAGNOSES_JOBS}, or have fields that do. */
    static List<Message> withDiagnostics() {
        List<Delay> delays = Stream.of(Delay.Kind.values())
                .map(kind -> new Delay(1, kind, "192.0.2.1:7470", kind.name(), 2, 3))
                .toList();
        JobRecord plain = job(JobState.FAILED, new JobSummary.Totals(8, 9, 10, 11, 12, 13));
        JobDiagnostics diagnostics = new JobDiagnostics(
                Map.of("dovetail.replicas", "2"),
                List.of(new ResultInfo("Source", List.of("Join", "Sink"), 1, 2)),
                List.of(new TimelineEvent(1, "WAIT", 2, "192.0.2.1:7470", "r", "Tasks waited.")),
                3);
        JobRecord job = new JobRecord(plain.summary(), plain.results(), plain.losses(), plain.snapshots(), diagnostics);
        return List.of(
                delays.get(0),
                new HeartbeatResponse(
                        STATUS,
                        List.of(),
                        List.of(),
                        List.of(),
                        List.of(),
                        List.of(),
                        delays,
                        List.of(new ResultBytes(1, 2, 3)),
                        Optional.empty()),
                new PutJob(job, OptionalLong.of(1)),
                new JobResponse(Optional.of(job)));
    }

    private static JobRecord job(JobState state) {
        return job(state, new JobSummary.Totals(8, 9, 10, 11));
    }

    private static JobRecord job(JobState state, JobSummary.Totals totals) {
        ClusterInfo cluster = ClusterInfo.of("kubernetes.cluster-id", "nightly");
        return new JobRecord(
                new JobSummary(
                        1, "a".repeat(32), state.name(), state, cluster, 2, 3, 4, 5, 6_000, List.of(7L), totals, "etl"),
                List.of(new ResultRecord("r", "v", 1, 2, ODD, EVEN, 3, 4, 5, 6, 7, new long[] {8, 9, 10})),
                List.of(new JobRecord.Loss(1, "r", 2)),
                new JobRecord.Snapshots(
                        1,
                        2,
                        3,
                        List.of(new SnapshotRecord(4, 5, 6, 7, "slow", List.of(new SnapshotRecord.Progress(8, 9))))));
    }
}
