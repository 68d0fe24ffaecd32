/** Internal: the client of the workers. Its state lives on one loop; each class says what other threads may call. */
package io.dovetail.api.client;
