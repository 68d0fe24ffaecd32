package io.dovetail.worker.store;

/** The quotas that apply to one tenant on this worker: for all its jobs together, and for each of them. */
public record QuotaLimits(Limit tenant, Limit job) {
    /** {@code setting} says where an operator raises the limit, as in "--quota.job". */
    public record Limit(long bytes, String setting) {}

    public static QuotaLimits ofFlags(long tenantBytes, long jobBytes) {
        return new QuotaLimits(new Limit(tenantBytes, "--quota.tenant"), new Limit(jobBytes, "--quota.job"));
    }
}
