package io.dovetail.master.core.model;

/**
 * A partition that no worker has any more.
 *
 * @param worker the address of a worker that had it, or empty if none is known
 * @param cause what became of each worker that had it, as clauses that name the workers
 */
public record LostPartition(byte[] name, String worker, String cause) {}
