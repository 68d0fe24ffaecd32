/** Internal: the worker's side of the data port. */
package io.dovetail.worker.server;
