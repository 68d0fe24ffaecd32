package io.dovetail.master;

import io.dovetail.api.Endpoint;
import io.dovetail.api.Ids;
import io.dovetail.api.PartitionSpec;
import io.dovetail.api.client.JobView;
import io.dovetail.master.core.Placed;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.io.Externalizable;
import java.io.IOException;
import java.io.ObjectInput;
import java.io.ObjectInputStream;
import java.io.ObjectOutput;
import java.io.Serializable;
import java.util.List;
import java.util.Optional;
import org.apache.flink.runtime.clusterframework.types.ResourceID;
import org.apache.flink.runtime.io.network.partition.ResultPartitionID;
import org.apache.flink.runtime.shuffle.ShuffleDescriptor;
import org.jspecify.annotations.Nullable;

/**
 * Where a partition goes. Every consumer deserializes one for each producer, so the serial form is a few plain bytes
 * and a reference to a part that the whole group shares; Flink's id is rebuilt only for those who ask.
 */
public final class DovetailShuffleDescriptor implements ShuffleDescriptor, Externalizable {
    private static final long serialVersionUID = 1L;

    private transient Shared shared;
    private transient int number;
    private transient byte[] name;
    private transient List<Endpoint> planned;
    private transient @Nullable ResultPartitionID id;

    /** For deserialization. */
    @SuppressWarnings("NullAway.Init")
    public DovetailShuffleDescriptor() {}

    DovetailShuffleDescriptor(Shared shared, Placed placed) {
        this.shared = shared;
        this.number = placed.number();
        this.name = placed.name();
        this.planned = placed.planned();
    }

    public JobView job() {
        return shared.job;
    }

    long rank() {
        return shared.rank;
    }

    public int number() {
        return number;
    }

    public List<Endpoint> planned() {
        return planned;
    }

    public PartitionSpec spec(int subpartitions) {
        return new PartitionSpec(number, PartitionNames.resultOf(name), subpartitions, name);
    }

    @Override
    public ResultPartitionID getResultPartitionID() {
        ResultPartitionID known = id;
        if (known == null) {
            known = PartitionNames.decode(name);
            id = known;
        }
        return known;
    }

    /** Empty, so that the partition neither dies with its TaskManager nor keeps that from being released. */
    @Override
    public Optional<ResourceID> storesLocalResourcesOn() {
        return Optional.empty();
    }

    @Override
    public void writeExternal(ObjectOutput out) throws IOException {
        out.writeObject(shared);
        out.writeInt(number);
        out.writeByte(name.length);
        out.write(name);
        out.writeShort(planned.size());
        for (Endpoint worker : planned) {
            out.writeInt(shared.job.roster().indexOf(worker));
        }
    }

    @Override
    public void readExternal(ObjectInput in) throws IOException, ClassNotFoundException {
        shared = (Shared) in.readObject();
        number = in.readInt();
        name = new byte[in.readUnsignedByte()];
        in.readFully(name);
        Endpoint[] workers = new Endpoint[in.readUnsignedShort()];
        for (int i = 0; i < workers.length; i++) {
            workers[i] = shared.job.roster().get(in.readInt());
        }
        planned = List.of(workers);
    }

    @Override
    public String toString() {
        return "Dovetail " + Ids.describePartition(shared.job.epoch(), number) + " on " + planned;
    }

    /** What the descriptors of a job have in common. Java serialization writes it once for all of them. */
    static final class Shared implements Serializable {
        private static final long serialVersionUID = 1L;

        private final long rank;
        private final byte[] encodedJob;
        private transient JobView job;

        Shared(JobView job, long rank) {
            ByteBuf out = Unpooled.buffer();
            job.writeTo(out);
            this.encodedJob = ByteBufUtil.getBytes(out);
            this.job = job;
            this.rank = rank;
        }

        private void readObject(ObjectInputStream in) throws IOException, ClassNotFoundException {
            in.defaultReadObject();
            job = JobView.read(Unpooled.wrappedBuffer(encodedJob));
        }
    }
}
