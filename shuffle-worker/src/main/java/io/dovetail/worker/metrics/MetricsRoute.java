package io.dovetail.worker.metrics;

import com.google.common.base.Suppliers;
import io.dovetail.worker.http.Access;
import io.dovetail.worker.http.Response;
import io.dovetail.worker.http.Route;
import io.dovetail.worker.lifecycle.WorkerLifecycle;
import io.dovetail.worker.server.WorkerContext;
import io.prometheus.metrics.expositionformats.PrometheusTextFormatWriter;
import io.prometheus.metrics.instrumentation.jvm.JvmBufferPoolMetrics;
import io.prometheus.metrics.instrumentation.jvm.JvmGarbageCollectorMetrics;
import io.prometheus.metrics.instrumentation.jvm.JvmMemoryMetrics;
import io.prometheus.metrics.instrumentation.jvm.ProcessMetrics;
import io.prometheus.metrics.model.registry.PrometheusRegistry;
import java.io.ByteArrayOutputStream;
import java.util.function.Supplier;

/** Serves {@code GET /metrics} in Prometheus's text format. */
public final class MetricsRoute {
    private MetricsRoute() {}

    public static Route of(WorkerContext context, WorkerLifecycle lifecycle) {
        // The first scrape builds the registry, since loading the JVM's management classes would slow every start.
        Supplier<PrometheusRegistry> registry = Suppliers.memoize(() -> registry(context, lifecycle));
        return Route.get("/metrics", request -> {
                    PrometheusTextFormatWriter format = PrometheusTextFormatWriter.create();
                    ByteArrayOutputStream text = new ByteArrayOutputStream();
                    format.write(text, registry.get().scrape());
                    return Response.of(200, format.getContentType(), text.toByteArray());
                })
                .openTo(Access.MONITOR);
    }

    private static PrometheusRegistry registry(WorkerContext context, WorkerLifecycle lifecycle) {
        PrometheusRegistry registry = new PrometheusRegistry();
        registry.register(new WorkerMetrics(context, lifecycle));
        JvmMemoryMetrics.builder().register(registry);
        JvmBufferPoolMetrics.builder().register(registry);
        JvmGarbageCollectorMetrics.builder().register(registry);
        ProcessMetrics.builder().register(registry);
        return registry;
    }
}
