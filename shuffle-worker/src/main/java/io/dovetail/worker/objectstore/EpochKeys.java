package io.dovetail.worker.objectstore;

import com.google.common.base.Strings;
import io.dovetail.api.Ids;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/**
 * The keys of one epoch. They name its owner, so a request of one tenant never leads to the objects of another.
 *
 * <pre>
 * leases/EPOCH-OWNER/TOKEN-MILLIS       rewritten while a master with this fencing token renews a lease of this length
 * epochs/EPOCH-OWNER/data/UPLOAD-N      the parts of an upload
 * epochs/EPOCH-OWNER/commit/UPLOAD      its {@link Marker}
 * </pre>
 *
 * Without an owner, the hyphen is left out too.
 */
public record EpochKeys(long epoch, String owner) {
    static final String LEASES = "leases/";
    static final String EPOCHS = "epochs/";

    private static final String UPLOAD = "([0-9a-f]{16})-(\\d{1,9})";
    private static final Pattern FOLDER = Pattern.compile("(?:leases|epochs)/([0-9a-f]{16})(?:-([\\w.-]+))?/.*");
    private static final Pattern LEASE = Pattern.compile("([0-9a-f]{16})-(\\d{1,12})");
    private static final Pattern MARKER = Pattern.compile(UPLOAD);
    private static final Pattern PART = Pattern.compile("data/" + UPLOAD + "-\\d+");

    public record Lease(long fencingToken, long millis) {}

    /** Returns the epoch that a key or a folder belongs to, or nothing if it is not one of Dovetail's. */
    static Optional<EpochKeys> of(String key) {
        Matcher folder = FOLDER.matcher(key);
        return folder.matches()
                ? Optional.of(new EpochKeys(
                        HexFormat.fromHexDigitsToLong(folder.group(1)), Strings.nullToEmpty(folder.group(2))))
                : Optional.empty();
    }

    private String name() {
        return Ids.format(epoch) + (owner.isEmpty() ? "" : "-" + owner) + "/";
    }

    public String leases() {
        return LEASES + name();
    }

    public String lease(Lease lease) {
        return leases() + Ids.format(lease.fencingToken) + "-" + lease.millis;
    }

    public Optional<Lease> leaseOf(String key) {
        return match(LEASE, leases(), key)
                .map(name -> new Lease(HexFormat.fromHexDigitsToLong(name.group(1)), Long.parseLong(name.group(2))));
    }

    String objects() {
        return EPOCHS + name();
    }

    public String markers() {
        return objects() + "commit/";
    }

    public String marker(UploadId upload) {
        return markers() + upload;
    }

    public Optional<UploadId> uploadOfMarker(String key) {
        return match(MARKER, markers(), key)
                .map(name ->
                        new UploadId(HexFormat.fromHexDigitsToLong(name.group(1)), Integer.parseInt(name.group(2))));
    }

    public String part(UploadId upload, int part) {
        return objects() + "data/" + upload + "-" + part;
    }

    public List<String> parts(Marker marker) {
        return IntStream.range(0, marker.parts())
                .mapToObj(part -> part(marker.id(), part))
                .toList();
    }

    boolean isPart(String key) {
        return match(PART, objects(), key).isPresent();
    }

    private static Optional<Matcher> match(Pattern pattern, String prefix, String key) {
        return Optional.of(key)
                .filter(whole -> whole.startsWith(prefix))
                .map(whole -> pattern.matcher(whole.substring(prefix.length())))
                .filter(Matcher::matches);
    }
}
