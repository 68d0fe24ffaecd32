/** Serves the web page, whose files are the resources of this package. Internal to Dovetail. */
@NullMarked
package io.dovetail.worker.web;

import org.jspecify.annotations.NullMarked;
