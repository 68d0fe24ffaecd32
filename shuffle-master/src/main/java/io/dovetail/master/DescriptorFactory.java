package io.dovetail.master;

import com.google.common.collect.MapMaker;
import io.dovetail.api.Endpoint;
import io.dovetail.api.client.JobDescriptor;
import io.dovetail.master.core.model.PartitionLocation;
import java.util.Map;

/** Makes the descriptors of one job, so that they share whatever they have in common. Safe for all threads. */
public final class DescriptorFactory {
    // Both are by identity: the master hands out the same objects for as long as they are true.
    // A value refers to its key, so an entry could never go if the map held that value strongly.
    private final Map<JobDescriptor, DovetailShuffleDescriptor.Shared> sharedParts =
            new MapMaker().weakKeys().weakValues().makeMap();
    private final Map<Endpoint, DovetailShuffleDescriptor.Place> places =
            new MapMaker().weakKeys().weakValues().makeMap();

    public DovetailShuffleDescriptor of(PartitionLocation placed) {
        return new DovetailShuffleDescriptor(
                sharedParts.computeIfAbsent(
                        placed.job(), job -> new DovetailShuffleDescriptor.Shared(job, placed.fencingToken())),
                placed.planned().stream()
                        .map(worker -> places.computeIfAbsent(worker, DovetailShuffleDescriptor.Place::new))
                        .toList(),
                placed);
    }
}
