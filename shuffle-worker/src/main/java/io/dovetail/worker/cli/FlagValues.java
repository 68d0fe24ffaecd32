package io.dovetail.worker.cli;

import com.google.common.primitives.Ints;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** Reads the values of flags. A refusal gives the value and the form expected, and picocli adds the flag. */
final class FlagValues {
    private FlagValues() {}

    private static TypeConversionException expected(String form, String value) {
        return new TypeConversionException("'" + value + "' is not " + form);
    }

    static final class Port implements ITypeConverter<Integer> {
        @Override
        public Integer convert(String value) {
            Integer port = Ints.tryParse(value.strip());
            if (port == null || port < 0 || port > 65_535) {
                throw expected("a port from 1 to 65535, or 0 for any free one", value);
            }
            return port;
        }
    }

    static final class Address implements ITypeConverter<InetAddress> {
        private static final String FORM = "an IP address or a host name that resolves, without a port";

        @Override
        public InetAddress convert(String value) {
            // Java would take an empty name as loopback, which would hide an unset variable in a script.
            if (value.isBlank()) {
                throw expected(FORM, value);
            }
            try {
                return InetAddress.getAllByName(value.strip())[0];
            } catch (UnknownHostException e) {
                throw expected(FORM, value);
            }
        }
    }

    static final class Folder implements ITypeConverter<Path> {
        @Override
        public Path convert(String value) {
            if (value.isBlank()) {
                throw expected("the path of a folder", value);
            }
            try {
                return Path.of(value);
            } catch (InvalidPathException e) {
                throw expected("a path that Java can use in this locale; set LC_ALL=C.UTF-8", value);
            }
        }
    }
}
