/** Internal: the master without Flink. All of its state lives on the loop of one client. */
package io.dovetail.master.core;
