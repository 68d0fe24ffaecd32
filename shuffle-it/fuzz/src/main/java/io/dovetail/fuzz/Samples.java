package io.dovetail.fuzz;

import io.dovetail.api.ClusterInfo;
import io.dovetail.api.Endpoint;
import io.dovetail.api.PartitionSpec;
import io.dovetail.api.WorkerLocation;
import io.dovetail.api.history.JobRecord;
import io.dovetail.api.history.JobState;
import io.dovetail.api.history.JobSummary;
import io.dovetail.api.history.KnownWorker;
import io.dovetail.api.history.ResultRecord;
import io.dovetail.api.history.SnapshotRecord;
import io.dovetail.api.history.StoredJob;
import io.dovetail.api.history.WorkerInfo;
import io.dovetail.api.wire.Capability;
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
import io.dovetail.api.wire.HistoryMessages.GetJob;
import io.dovetail.api.wire.HistoryMessages.GetSizes;
import io.dovetail.api.wire.HistoryMessages.GetSnapshot;
import io.dovetail.api.wire.HistoryMessages.JobResponse;
import io.dovetail.api.wire.HistoryMessages.PutJob;
import io.dovetail.api.wire.HistoryMessages.SizesResponse;
import io.dovetail.api.wire.HistoryMessages.Sum;
import io.dovetail.api.wire.JobWorkerList;
import io.dovetail.api.wire.LeaseMessages.CopyOrder;
import io.dovetail.api.wire.LeaseMessages.EpochOrigin;
import io.dovetail.api.wire.LeaseMessages.Heartbeat;
import io.dovetail.api.wire.LeaseMessages.HeartbeatResponse;
import io.dovetail.api.wire.LeaseMessages.Lease;
import io.dovetail.api.wire.LeaseMessages.LivePartitions;
import io.dovetail.api.wire.LeaseMessages.MissedPartitions;
import io.dovetail.api.wire.LeaseMessages.Overflow;
import io.dovetail.api.wire.LeaseMessages.WorkerStatus;
import io.dovetail.api.wire.LookupMessages.Locate;
import io.dovetail.api.wire.LookupMessages.LocateResponse;
import io.dovetail.api.wire.Message;
import io.dovetail.api.wire.ReadMessages.Mode;
import io.dovetail.api.wire.ReadMessages.Preparing;
import io.dovetail.api.wire.ReadMessages.Read;
import io.dovetail.api.wire.ReadMessages.Selection;
import io.dovetail.api.wire.SessionMessages.Cancel;
import io.dovetail.api.wire.SessionMessages.Challenge;
import io.dovetail.api.wire.SessionMessages.ChangeId;
import io.dovetail.api.wire.SessionMessages.Credit;
import io.dovetail.api.wire.SessionMessages.ErrorResponse;
import io.dovetail.api.wire.SessionMessages.Hello;
import io.dovetail.api.wire.SessionMessages.Proof;
import io.dovetail.api.wire.SessionMessages.Reason;
import io.dovetail.api.wire.SessionMessages.Welcome;
import io.dovetail.api.wire.StateMessages.AnnounceResponse;
import io.dovetail.api.wire.StateMessages.AnnounceState;
import io.dovetail.api.wire.StateMessages.DrainProgress;
import io.dovetail.api.wire.StateMessages.StateNotice;
import io.dovetail.api.wire.StateMessages.StateReport;
import io.dovetail.api.wire.WorkerState;
import io.dovetail.api.wire.WriteMessages.Abort;
import io.dovetail.api.wire.WriteMessages.Move;
import io.dovetail.api.wire.WriteMessages.Open;
import io.dovetail.api.wire.WriteMessages.Reserve;
import io.dovetail.sim.rig.Rig;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import org.roaringbitmap.RoaringBitmap;

/** Valid sample messages and values of the kinds that a short real conversation does not contain. */
public final class Samples {
    static final long OTHERS_EPOCH = 0x77;

    private static final long RUN = Rig.EPOCH;
    private static final RoaringBitmap BOTH = RoaringBitmap.bitmapOf(0, 1);
    private static final JobWorkerList WORKER_LIST = new JobWorkerList(1, List.of(Rig.WORKER));
    private static final LeaseState LEASE_STATE =
            new LeaseState(0, 5_000, 4_000, 2, new LivePartitions(2, BOTH, false), WORKER_LIST);
    private static final List<KnownWorker> WORKERS =
            List.of(new KnownWorker(2, new Endpoint("worker.example", "2001:db8::2", 7470), 0));

    private static final StateNotice NOTICE = new StateNotice(1, 2, 3, WorkerState.DRAINING, 1, 1, 9, 7471);

    private Samples() {}

    public static ClusterInfo cluster() {
        return ClusterInfo.of("kubernetes.cluster-id", "nightly").with("kubernetes.namespace", "etl");
    }

    public static JobRecord job(JobState state, long version) {
        JobSummary.Totals totals = new JobSummary.Totals(900, 700, 1, 2);
        JobSummary summary = new JobSummary(
                RUN,
                "a".repeat(32),
                "join",
                state,
                cluster(),
                1,
                90,
                0,
                version,
                5_000,
                List.of(RUN),
                totals,
                Rig.TENANT);
        RoaringBitmap many = RoaringBitmap.bitmapOfRange(0, 70_000);
        ResultRecord result = new ResultRecord("r", "v", 2, 70_000, many, BOTH, 2, 900, 700, 1, 2, new long[] {0, 900});
        List<SnapshotRecord.Progress> progress = List.of(new SnapshotRecord.Progress(2, 700));
        List<SnapshotRecord> snapshots = List.of(
                new SnapshotRecord(1, 20, 23, 80, "", progress), new SnapshotRecord(2, 70, 75, 0, "slow", progress));
        return new JobRecord(
                summary,
                List.of(result),
                List.of(new JobRecord.Loss(50, "r", 1)),
                new JobRecord.Snapshots(1, 1, 0, snapshots));
    }

    /** A real handshake has random nonces, and seeds must be the same each time. */
    static List<Step> clientsHandshake() {
        return List.of(
                Step.of(Step.GREET, 0),
                Step.of(0, new Hello("n,,n=" + Rig.TENANT + ",r=abc", Capability.ALL)),
                Step.of(0, new Proof(List.of("c=biws,r=abc,p=" + "A".repeat(43) + "="))));
    }

    static List<Step> workersHandshake() {
        return List.of(
                Step.of(Step.GREET, 0),
                Step.of(0, new Challenge("r=abc,s=c2FsdA==,i=4096")),
                Step.of(0, new Welcome(1, "v=" + "A".repeat(43) + "=", Capability.ALL, 2)));
    }

    /** Each list is for a worker that has the partitions 0 and 1. */
    static List<List<Step>> requests() {
        Open open = new Open(RUN, 5_000, new PartitionSpec(5, 1, 2, new byte[1]), 0, 0);
        List<CopyOrder> replicas = List.of(new CopyOrder(Endpoint.of("192.0.2.2", 7470), BOTH));
        Lease lease = new Lease(
                RUN,
                0,
                1,
                5_000,
                true,
                new LivePartitions(2, RoaringBitmap.bitmapOf(1), false),
                replicas,
                JobWorkerList.UNCHANGED,
                1,
                new RoaringBitmap());
        Read soFar = new Read(RUN, Mode.SO_FAR, List.of(new Selection(RoaringBitmap.bitmapOf(1), 0, 1)), Map.of(1, 2));
        Step wait = Step.of(Step.WAIT, 250);
        Read others =
                new Read(OTHERS_EPOCH, Mode.FAST, List.of(new Selection(RoaringBitmap.bitmapOf(2), 0, 0)), Map.of());
        return List.of(
                List.of(Step.of(7, others), Step.of(7, new Credit(1000)), Step.of(8, new Abort(OTHERS_EPOCH, 2, ""))),
                List.of(Step.of(7, open), Step.of(8, soFar), Step.of(8, new Credit(40)), Step.of(7, new Cancel())),
                List.of(Step.of(7, open), Step.of(7, new Reserve(1 << 20)), wait, wait, Step.of(Step.CONNECT, 0)),
                List.of(Step.of(Step.STALL, 0), Step.of(8, soFar), Step.of(8, new Credit(1 << 20)), wait),
                List.of(
                        Step.of(7, new Heartbeat(List.of(lease), List.of(), List.of())),
                        wait,
                        Step.of(8, new Locate(RUN, 0, new RoaringBitmap(), new RoaringBitmap()))),
                List.of(
                        Step.of(7, new Locate(RUN, 0, BOTH, BOTH)),
                        Step.of(8, new Abort(RUN, 1, "no room")),
                        Step.of(
                                9,
                                new Heartbeat(
                                        List.of(lease), List.of(), List.of(new EpochOrigin(RUN, OTHERS_EPOCH, 3)))),
                        Step.of(10, new ChangeId(1))),
                List.of(Step.of(7, new Open(RUN, 5_000, open.spec(), 900, 700)), wait),
                List.of(
                        Step.of(7, new TransferLease(RUN, LEASE_STATE)),
                        Step.of(8, new ListReplicas(List.of(RUN, OTHERS_EPOCH)))),
                List.of(Step.of(7, open), Step.of(7, new DiscardReplica()), Step.of(8, new UnregisterWorker(2))),
                List.of(Step.of(7, new Abort(RUN, 0, "")), Step.of(8, new GetSizes(RUN, BOTH))),
                List.of(Step.of(7, new AnnounceState(2, NOTICE, WORKERS.get(0).endpoint(), true))),
                List.of(Step.of(7, new AnnouncePeers(WORKERS)), Step.of(8, new Poll(Cursor.START, true))),
                List.of(
                        Step.of(7, new PutJob(job(JobState.RUNNING, 1), OptionalLong.empty())),
                        Step.of(8, new Release(RUN, List.of(RUN), true, Release.Mode.FORCE, Optional.empty())),
                        Step.of(9, new GetJob(RUN, Optional.empty()))),
                List.of(
                        Step.of(7, new PutJob(job(JobState.FINISHED, 1), OptionalLong.empty())),
                        Step.of(8, new GetSnapshot(RUN, GetSnapshot.ANY_ID, true, true, Optional.empty()))));
    }

    static List<Message> answers() {
        JobRecord job = job(JobState.FAILED, 1);
        StateReport report = new StateReport(2, NOTICE, new DrainProgress(700, 1, "no room"), WORKERS, List.of(NOTICE));
        List<WorkerInfo.DiskInfo> disks = List.of(new WorkerInfo.DiskInfo("/data", 9, 5, ""));
        WorkerInfo info = new WorkerInfo(
                1, 2, 1, 7471, WorkerLocation.UNKNOWN, "", 3, 4, 2, 0, disks, Map.of(RUN, 700L), Optional.empty());
        return List.of(
                new ErrorResponse(Reason.UNAVAILABLE, "the disk is full"),
                new Preparing(),
                new Move(),
                new HeartbeatResponse(
                        new WorkerStatus("", 9, 0, 1, WorkerLocation.UNKNOWN),
                        List.of(),
                        List.of(),
                        List.of(new MissedPartitions(RUN, BOTH, BOTH)),
                        List.of(new Overflow(RUN, 1, "no room")),
                        List.of(RUN)),
                new ReplicaList(
                        1,
                        WorkerState.SERVING,
                        new WorkerStatus("", 9, 0, 1, WorkerLocation.UNKNOWN),
                        List.of(new EpochReplicas(RUN, LEASE_STATE, true, BOTH, Map.of(5, 1L)))),
                new LocateResponse(BOTH, new LivePartitions(2, BOTH, false), WORKER_LIST, 0),
                new SizesResponse(List.of(new Sum(BOTH, 700, new long[] {0, 900})), true),
                new JobResponse(Optional.of(job)),
                new ReleaseResponse(700, false),
                new PollResponse(
                        Cursor.START,
                        false,
                        List.of(new StoredJob(job.summary(), 1, 2)),
                        WORKERS,
                        info,
                        Optional.of(Map.of(RUN, "etl")),
                        Optional.of(report)),
                new AnnounceResponse("no route", report));
    }
}
