/** The worker's HTTP port: a small server and the routes that it serves. Internal to Dovetail. */
@NullMarked
package io.dovetail.worker.http;

import org.jspecify.annotations.NullMarked;
