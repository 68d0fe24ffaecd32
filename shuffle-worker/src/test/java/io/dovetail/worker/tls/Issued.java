package io.dovetail.worker.tls;

import com.google.common.net.InetAddresses;
import io.dovetail.api.tls.ClientTls;
import io.dovetail.api.tls.PemFile;
import io.dovetail.worker.config.WorkerConfig;
import java.io.IOException;
import java.io.StringWriter;
import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.cert.X509Certificate;
import java.security.spec.ECGenParameterSpec;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.Date;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import org.bouncycastle.asn1.x500.X500Name;
import org.bouncycastle.asn1.x509.BasicConstraints;
import org.bouncycastle.asn1.x509.Extension;
import org.bouncycastle.asn1.x509.GeneralName;
import org.bouncycastle.asn1.x509.GeneralNames;
import org.bouncycastle.cert.X509v3CertificateBuilder;
import org.bouncycastle.cert.jcajce.JcaX509CertificateConverter;
import org.bouncycastle.cert.jcajce.JcaX509v3CertificateBuilder;
import org.bouncycastle.openssl.jcajce.JcaPEMWriter;
import org.bouncycastle.openssl.jcajce.JcaPKCS8Generator;
import org.bouncycastle.operator.OperatorCreationException;
import org.bouncycastle.operator.jcajce.JcaContentSignerBuilder;

/** A certificate with its key, made for one test. */
public record Issued(KeyPair keys, X509Certificate certificate) {
    private static final AtomicLong SERIAL = new AtomicLong();
    private static final Duration DAY = Duration.ofDays(1);

    public static Issued authority(String name) {
        return issue(null, name, newKeys("EC"), Instant.now().minus(DAY));
    }

    public Issued intermediate(String name) {
        return issue(this, name, newKeys("EC"), Instant.now().minus(DAY));
    }

    /** Valid now. Names may be IP addresses. */
    public Issued worker(String... names) {
        return worker("EC", Instant.now().minus(DAY), names);
    }

    /** Valid for two days. */
    public Issued worker(String algorithm, Instant from, String... names) {
        return issue(this, "worker", newKeys(algorithm), from, names);
    }

    /** Takes the name of an algorithm or of a SEC curve. */
    private static KeyPair newKeys(String algorithm) {
        try {
            boolean isCurve = algorithm.startsWith("sec");
            KeyPairGenerator generator = KeyPairGenerator.getInstance(isCurve ? "EC" : algorithm);
            if (isCurve) {
                generator.initialize(new ECGenParameterSpec(algorithm));
            }
            return generator.generateKeyPair();
        } catch (GeneralSecurityException e) {
            throw new AssertionError(e);
        }
    }

    private static Issued issue(Issued issuer, String subject, KeyPair keys, Instant from, String... names) {
        X500Name own = new X500Name("CN=" + subject);
        X509v3CertificateBuilder builder = new JcaX509v3CertificateBuilder(
                issuer == null
                        ? own
                        : X500Name.getInstance(
                                issuer.certificate.getSubjectX500Principal().getEncoded()),
                BigInteger.valueOf(SERIAL.incrementAndGet()),
                Date.from(from),
                Date.from(from.plus(DAY.multipliedBy(2))),
                own,
                keys.getPublic());
        try {
            builder.addExtension(Extension.basicConstraints, true, new BasicConstraints(names.length == 0));
            if (names.length > 0) {
                GeneralName[] all = Arrays.stream(names)
                        .map(name -> new GeneralName(
                                InetAddresses.isInetAddress(name) ? GeneralName.iPAddress : GeneralName.dNSName, name))
                        .toArray(GeneralName[]::new);
                builder.addExtension(Extension.subjectAlternativeName, false, new GeneralNames(all));
            }
            return new Issued(
                    keys,
                    new JcaX509CertificateConverter()
                            .getCertificate(builder.build(new JcaContentSignerBuilder("SHA256withECDSA")
                                    .build((issuer == null ? keys : issuer.keys).getPrivate()))));
        } catch (IOException | GeneralSecurityException | OperatorCreationException e) {
            throw new AssertionError(e);
        }
    }

    public String pem() throws IOException {
        return toPem(certificate);
    }

    public String pkcs8() throws IOException {
        return toPem(new JcaPKCS8Generator(keys.getPrivate(), null));
    }

    /** PKCS#1 or SEC1. */
    String traditionalKey() throws IOException {
        return toPem(keys.getPrivate());
    }

    private static String toPem(Object value) throws IOException {
        StringWriter text = new StringWriter();
        try (JcaPEMWriter writer = new JcaPEMWriter(text)) {
            writer.writeObject(value);
        }
        return text.toString();
    }

    /** Writes the three files of a worker, named as in a Kubernetes Secret. */
    public Path writeTo(Path directory, Issued authority) throws IOException {
        Files.createDirectories(directory);
        Files.writeString(directory.resolve("tls.crt"), pem());
        Files.writeString(directory.resolve("tls.key"), pkcs8());
        Files.writeString(directory.resolve("ca.crt"), authority.pem());
        return directory;
    }

    public static WorkerConfig use(Path directory, WorkerConfig config) {
        return config.with(changed -> {
            changed.tlsCert = Optional.of(directory.resolve("tls.crt"));
            changed.tlsKey = Optional.of(directory.resolve("tls.key"));
            changed.tlsCa = Optional.of(directory.resolve("ca.crt"));
        });
    }

    /** Connects as Flink would, with the CA's file in this directory. */
    public static ClientTls trust(Path directory) throws IOException {
        return ClientTls.trusting(new PemFile("dovetail.tls.ca", directory.resolve("ca.crt")));
    }
}
