package io.dovetail.api.auth;

import static com.google.common.base.Preconditions.checkArgument;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.Hashing;
import io.dovetail.api.Ids;
import java.util.regex.Pattern;

/** A client's identity: its key's name, or {@link #ANYONE} without keys. An <i>owner</i> names a job's creator. */
public record Principal(String name) {
    /** A name is shorter than a generated secret, so a secret given as a name is rejected before it is logged. */
    public static final String NAME_FORM = "up to 40 letters, digits, '.', '_' or '-', starting with a letter or digit";

    private static final Pattern NAME = Pattern.compile("[A-Za-z0-9][A-Za-z0-9._-]{0,39}");
    private static final int MARK_BITS = 16;
    private static final String VIEWER_NAME = "_viewer";

    public static final Principal ANYONE = new Principal("");
    public static final Principal ADMIN = new Principal("admin");
    public static final Principal PEER = new Principal("peer");
    public static final Principal MONITOR = new Principal("monitor");

    /** Sees every job, and changes nothing. A tenant cannot have this name, so no existing key gains that right. */
    public static final Principal VIEWER = new Principal(VIEWER_NAME);

    public Principal {
        checkArgument(name.isEmpty() || isKeyName(name), "a name has %s", NAME_FORM);
    }

    public static boolean isKeyName(String text) {
        return isName(text) || text.equals(VIEWER_NAME);
    }

    /** Whether the text can name the owner of a job. */
    public static boolean isName(String text) {
        return NAME.matcher(text).matches();
    }

    public boolean isTenant() {
        return !mayAdminister() && !equals(PEER) && !equals(MONITOR) && !equals(VIEWER);
    }

    /** Whether this principal may drain a worker, and release any job. */
    public boolean mayAdminister() {
        return equals(ANYONE) || equals(ADMIN);
    }

    public boolean mayMonitor() {
        return mayAdminister() || equals(MONITOR) || equals(VIEWER);
    }

    /** Whether this principal may see the records of the owner's jobs. */
    public boolean maySee(String owner) {
        return maySeeAll() || mayUseDataOf(owner);
    }

    public boolean maySeeAll() {
        return mayAdminister() || equals(PEER) || equals(VIEWER);
    }

    /** Whether the holder of this key is believed about the states of workers. */
    public boolean maySetStates() {
        return mayAdminister() || equals(PEER);
    }

    /** Whether this principal may release the jobs that it sees. */
    public boolean mayChange() {
        return mayAdminister() || isTenant();
    }

    /** Whether this principal may read, write, lease and delete the owner's partitions. */
    public boolean mayUseDataOf(String owner) {
        return mayAdminister() || (isTenant() && name.equals(owner));
    }

    /** A new epoch, and the nonce from which a tenant derived it. The nonce is 0 for other principals. */
    public record NewEpoch(long epoch, long nonce) {}

    /**
     * Creates a random epoch. Epochs appear in logs, and a worker cannot know who owns one that it has not seen. So a
     * tenant's epoch ends in a mark, a hash of the tenant's name and the other bits, which keeps other tenants from
     * using it first. If the mark fits two tenants, the nonce decides.
     */
    public NewEpoch createEpoch() {
        long random = Ids.random();
        return isTenant() ? new NewEpoch(epochOf(random), random) : new NewEpoch(random, 0);
    }

    public long newEpoch() {
        return createEpoch().epoch;
    }

    public long epochOf(long nonce) {
        String seed = "epoch " + Ids.format(nonce) + name;
        return marked(Hashing.sha256().hashString(seed, UTF_8).asLong());
    }

    public boolean hasMarkOn(long epoch) {
        return isTenant() && marked(epoch) == epoch;
    }

    private long marked(long epoch) {
        long random = epoch >>> MARK_BITS << MARK_BITS;
        byte[] hash =
                Hashing.sha256().hashString(Ids.format(random) + name, UTF_8).asBytes();
        return random | (hash[0] & 0xff) << Byte.SIZE | (hash[1] & 0xff);
    }

    @Override
    public String toString() {
        return name.isEmpty() ? "anyone" : name;
    }
}
