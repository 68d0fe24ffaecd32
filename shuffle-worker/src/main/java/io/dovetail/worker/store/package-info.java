/** Internal: what a worker keeps on its disks, and the catalog of it in memory. */
package io.dovetail.worker.store;
