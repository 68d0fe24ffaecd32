package io.dovetail.worker.common;

/**
 * A worker's counters at one moment. Byte counts are of blocks as stored, after compression.
 *
 * @param bytesWritten received since the start
 * @param bytesRead sent since the start
 * @param partitions held now, committed or not
 * @param diskReads asked of the disks since the start, whether or not the page cache met them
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
