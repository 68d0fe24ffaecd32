/** The routes of the JSON API, as {@code openapi.yaml} describes them. */
@NullMarked
package io.dovetail.worker.rest;

import org.jspecify.annotations.NullMarked;
