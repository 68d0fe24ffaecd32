package io.dovetail.worker.server;

import static java.util.Objects.requireNonNull;

import java.util.HashMap;
import java.util.Map;
import java.util.function.ToLongFunction;

/** Measures the data path, by tenant. A connection looks its tenant up once. Thread-safe. */
public final class Meters {
    /** Bounds the series that a worker exports. */
    public static final int MAX_TENANTS = 256;

    /** Stands for the tenants beyond {@link #MAX_TENANTS}. No key can have this name. */
    public static final String OTHERS = "_other";

    /** From a commit's arrival until the partition is readable. */
    public final LatencyHistogram commits = new LatencyHistogram();

    /** From a read's request and first credit until its first bytes are ready to send. */
    public final LatencyHistogram firstReads = new LatencyHistogram();

    private final Map<String, TenantMeter> byTenant = new HashMap<>();

    /** Returns the name under which the tenant is counted from now on. */
    public synchronized String register(String tenant) {
        String name = byTenant.containsKey(tenant) || byTenant.size() < MAX_TENANTS ? tenant : OTHERS;
        byTenant.computeIfAbsent(name, absent -> new TenantMeter());
        return name;
    }

    synchronized TenantMeter of(String tenant) {
        return requireNonNull(byTenant.get(register(tenant)));
    }

    public synchronized Map<String, TenantMeter> byTenant() {
        return Map.copyOf(byTenant);
    }

    long sum(ToLongFunction<TenantMeter> figure) {
        return byTenant().values().stream().mapToLong(figure).sum();
    }
}
