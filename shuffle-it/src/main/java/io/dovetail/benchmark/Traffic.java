package io.dovetail.benchmark;

import com.google.common.collect.Maps;
import io.dovetail.testing.WorkerProcess;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** What the workers' metrics count of the traffic from tasks, and of that to and from the object store. */
record Traffic(Map<String, Double> bySeries) {
    static final List<String> REQUEST_KINDS = List.of("put", "get", "list", "delete");

    static Traffic of(List<WorkerProcess> workers) {
        Map<String, Double> sums = new HashMap<>();
        workers.stream()
                .flatMap(worker -> worker.http("GET", "/metrics").lines())
                .filter(line -> line.startsWith("dovetail_object_store_") || line.startsWith("dovetail_written_"))
                .forEach(line -> {
                    int space = line.lastIndexOf(' ');
                    sums.merge(line.substring(0, space), Double.valueOf(line.substring(space + 1)), Double::sum);
                });
        return new Traffic(sums);
    }

    Traffic since(Traffic before) {
        return new Traffic(Maps.toMap(bySeries.keySet(), series -> get(series) - before.get(series)));
    }

    /** After compression. */
    double writtenBytes() {
        return get("dovetail_written_bytes_total");
    }

    double uploadedBytes() {
        return get("dovetail_object_store_uploaded_bytes_total");
    }

    double downloadedBytes() {
        return get("dovetail_object_store_downloaded_bytes_total");
    }

    double requests(String kind) {
        return get("dovetail_object_store_requests_total{kind=\"" + kind + "\"}");
    }

    private double get(String series) {
        return Objects.requireNonNull(bySeries.get(series), () -> "The workers have no metric " + series);
    }
}
