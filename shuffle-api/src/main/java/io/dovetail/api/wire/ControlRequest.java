package io.dovetail.api.wire;

/** A request with one response, which the worker passes to a {@code ControlRequestHandler}. */
public interface ControlRequest extends Message {}
