package io.dovetail.master.core.history;

/**
 * The task that writes a partition: the engine's ids of its result and its vertex, and its index in the result.
 *
 * @param resultKey the number by which workers know the result
 */
public record ProducerId(String result, long resultKey, String vertex, int index) {}
