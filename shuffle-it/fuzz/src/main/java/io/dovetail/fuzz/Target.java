package io.dovetail.fuzz;

import java.util.List;

/** One family of parsers, and what must hold whatever they are given. */
public interface Target {
    /** Valid inputs, made by the product's own encoders. */
    List<byte[]> seeds() throws Exception;

    /** Whatever this throws is a finding. */
    void run(byte[] input) throws Exception;
}
