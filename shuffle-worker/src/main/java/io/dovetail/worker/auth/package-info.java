/** The keys file, and which key the worker uses towards other workers. */
@NullMarked
package io.dovetail.worker.auth;

import org.jspecify.annotations.NullMarked;
