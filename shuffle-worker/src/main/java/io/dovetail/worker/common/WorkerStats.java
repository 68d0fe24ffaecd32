package io.dovetail.worker.common;

/**
 * A worker's counters at one moment. Byte counts are of blocks as stored, after compression.
 *
 * @param bytesWritten received since the start
 * @param bytesRead sent since the start
 * @param partitions stored now, committed or not
 * @param diskReads issued since the start, including those that the page cache served
 * @param bufferedBytes reserved now for frames on their way to or from a disk
 */
public record WorkerStats(
        long bytesWritten,
        long bytesRead,
        long storedBytes,
        int partitions,
        int openStreams,
        int openFiles,
        long diskReads,
        long bufferedBytes) {}
