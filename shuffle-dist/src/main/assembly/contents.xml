<?xml version="1.0" encoding="UTF-8"?>
<!-- What the distribution holds, as a folder and as a tarball. -->
<component xmlns="http://maven.apache.org/ASSEMBLY-COMPONENT/2.2.0">
  <files>
    <file>
      <source>../LICENSE</source>
      <fileMode>0644</fileMode>
    </file>
  </files>
  <fileSets>
    <fileSet>
      <directory>src/main/legal</directory>
      <outputDirectory>.</outputDirectory>
      <fileMode>0644</fileMode>
      <directoryMode>0755</directoryMode>
    </fileSet>
    <fileSet>
      <directory>src/main/bin</directory>
      <outputDirectory>bin</outputDirectory>
      <fileMode>0755</fileMode>
      <directoryMode>0755</directoryMode>
    </fileSet>
    <fileSet>
      <directory>${project.build.directory}/plugins</directory>
      <outputDirectory>flink</outputDirectory>
      <fileMode>0644</fileMode>
      <directoryMode>0755</directoryMode>
    </fileSet>
    <fileSet>
      <directory>../deploy</directory>
      <outputDirectory>deploy</outputDirectory>
      <fileMode>0644</fileMode>
      <directoryMode>0755</directoryMode>
    </fileSet>
  </fileSets>
  <dependencySets>
    <dependencySet>
      <outputDirectory>lib</outputDirectory>
      <outputFileNameMapping>${artifact.groupId}.${artifact.artifactId}-${artifact.version}${dashClassifier?}.jar</outputFileNameMapping>
      <useProjectArtifact>false</useProjectArtifact>
      <fileMode>0644</fileMode>
      <directoryMode>0755</directoryMode>
      <excludes>
        <exclude>io.dovetail:shuffle-master</exclude>
        <exclude>io.dovetail:shuffle-flink</exclude>
        <exclude>io.dovetail:shuffle-flink-1.20</exclude>
        <!-- A worker never looks inside a block. -->
        <exclude>com.github.luben:*</exclude>
        <!-- Annotations and a placeholder that Guava needs only to compile. -->
        <exclude>com.google.errorprone:*</exclude>
        <exclude>com.google.j2objc:*</exclude>
        <exclude>org.jspecify:*</exclude>
        <exclude>com.google.guava:listenablefuture</exclude>
      </excludes>
    </dependencySet>
  </dependencySets>
</component>
