package io.dovetail.master;

import com.google.common.collect.MapMaker;
import io.dovetail.api.Endpoint;
import io.dovetail.api.client.JobDescriptor;
import io.dovetail.master.DovetailShuffleDescriptor.Place;
import io.dovetail.master.DovetailShuffleDescriptor.Shared;
import io.dovetail.master.core.model.PartitionLocation;
import java.util.List;
import java.util.Map;

/** Makes the descriptors of one job, so that they share whatever they have in common. Safe for all threads. */
public final class DescriptorFactory {
    // Both maps compare by identity, as the master returns the same objects while they are up to date. Values are weak
    // too, since a value refers to its key and would keep the entry for ever.
    private final Map<JobDescriptor, Shared> sharedParts =
            new MapMaker().weakKeys().weakValues().makeMap();
    private final Map<Endpoint, Place> places =
            new MapMaker().weakKeys().weakValues().makeMap();

    public DovetailShuffleDescriptor of(PartitionLocation placed) {
        Shared shared = sharedParts.computeIfAbsent(placed.job(), job -> new Shared(job, placed.fencingToken()));
        List<Place> workers = placed.planned().stream()
                .map(worker -> places.computeIfAbsent(worker, Place::new))
                .toList();
        return new DovetailShuffleDescriptor(shared, workers, placed);
    }
}
