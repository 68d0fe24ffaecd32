package io.dovetail.worker.objectstore;

import static java.util.concurrent.CompletableFuture.completedFuture;

import com.google.common.collect.Lists;
import io.dovetail.worker.objectstore.Bucket.Item;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;

/** Deletes all objects of an epoch. Keys of any other form are left alone. */
public final class EpochDeletion {
    private EpochDeletion() {}

    /**
     * Completes with false, and deletes nothing, unless the epoch's lease objects pass the test. They are listed after the
     * other objects. An uploader writes its lease first, so the test sees a lease for every object that would be deleted.
     */
    public static CompletableFuture<Boolean> run(BucketClient client, EpochKeys keys, Predicate<List<Item>> mayDelete) {
        return client.list(keys.objects())
                .thenCompose(objects -> client.list(keys.leases()).thenCompose(listed -> {
                    List<Item> leases = listed.stream()
                            .filter(item -> keys.leaseOf(item.key()).isPresent())
                            .toList();
                    return mayDelete.test(leases) ? delete(client, keys, objects, leases) : completedFuture(false);
                }));
    }

    /** Markers go first, so that none names missing data. Leases go last, so that a sweep finds what a crash leaves. */
    private static CompletableFuture<Boolean> delete(
            BucketClient client, EpochKeys keys, List<Item> objects, List<Item> leases) {
        List<String> all = Lists.transform(objects, Item::key);
        return client.delete(all.stream()
                        .filter(key -> keys.uploadOfMarker(key).isPresent())
                        .toList())
                .thenCompose(
                        done -> client.delete(all.stream().filter(keys::isPart).toList()))
                .thenCompose(done -> client.delete(Lists.transform(leases, Item::key)))
                .thenApply(done -> true);
    }
}
