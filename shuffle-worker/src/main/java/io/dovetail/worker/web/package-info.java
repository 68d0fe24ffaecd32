/** Serves the web page, whose files are the resources of this package. */
@NullMarked
package io.dovetail.worker.web;

import org.jspecify.annotations.NullMarked;
