/** Internal: the JSON API, as {@code openapi.yaml} describes it. */
@NullMarked
package io.dovetail.worker.rest;

import org.jspecify.annotations.NullMarked;
