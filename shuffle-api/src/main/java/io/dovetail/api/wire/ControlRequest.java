package io.dovetail.api.wire;

/** A request with one answer, which the worker passes to a {@code ControlRequestHandler}. */
public interface ControlRequest extends Message {}
