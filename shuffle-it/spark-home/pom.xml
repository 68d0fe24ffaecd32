<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <!-- It has no parent, whose versions of Netty, Jackson and others would replace those that Spark ships. -->
  <groupId>io.dovetail</groupId>
  <artifactId>spark-under-test</artifactId>
  <version>0.1.0</version>
  <packaging>pom</packaging>
  <description>Puts the jars of one Spark version into target/VERSION/jars, where they serve as SPARK_HOME</description>

  <properties>
    <!-- The same as spark.version in the root. -->
    <tested.spark.version>4.1.3</tested.spark.version>
    <tested.scala.version>2.13</tested.scala.version>
  </properties>

  <dependencies>
    <dependency>
      <groupId>org.apache.spark</groupId>
      <artifactId>spark-sql_${tested.scala.version}</artifactId>
      <version>${tested.spark.version}</version>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <!-- So that "mvn spotless:apply" passes this module. -->
        <groupId>com.diffplug.spotless</groupId>
        <artifactId>spotless-maven-plugin</artifactId>
        <version>3.11.0</version>
      </plugin>
      <plugin>
        <artifactId>maven-clean-plugin</artifactId>
        <version>3.5.0</version>
      </plugin>
      <plugin>
        <artifactId>maven-install-plugin</artifactId>
        <version>3.2.0</version>
      </plugin>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <version>3.11.0</version>
        <executions>
          <execution>
            <phase>generate-resources</phase>
            <goals>
              <goal>copy-dependencies</goal>
            </goals>
            <configuration>
              <includeScope>runtime</includeScope>
              <outputDirectory>${project.build.directory}/${tested.spark.version}/jars</outputDirectory>
              <silent>true</silent>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <profile>
      <!-- Adds Spark's own tests, with their libraries, in target/VERSION/suites. -->
      <id>spark-suites</id>
      <dependencies>
        <dependency>
          <groupId>org.apache.spark</groupId>
          <artifactId>spark-core_2.13</artifactId>
          <version>${tested.spark.version}</version>
          <classifier>tests</classifier>
          <scope>test</scope>
        </dependency>
        <dependency>
          <groupId>org.apache.spark</groupId>
          <artifactId>spark-catalyst_2.13</artifactId>
          <version>${tested.spark.version}</version>
          <classifier>tests</classifier>
          <scope>test</scope>
        </dependency>
        <dependency>
          <groupId>org.apache.spark</groupId>
          <artifactId>spark-sql_2.13</artifactId>
          <version>${tested.spark.version}</version>
          <classifier>tests</classifier>
          <scope>test</scope>
        </dependency>
        <dependency>
          <groupId>org.scalatest</groupId>
          <artifactId>scalatest_2.13</artifactId>
          <version>3.2.19</version>
          <scope>test</scope>
        </dependency>
        <dependency>
          <groupId>org.scalatestplus</groupId>
          <artifactId>scalacheck-1-18_2.13</artifactId>
          <version>3.2.19.0</version>
          <scope>test</scope>
        </dependency>
        <dependency>
          <groupId>org.scalatestplus</groupId>
          <artifactId>mockito-5-12_2.13</artifactId>
          <version>3.2.19.0</version>
          <scope>test</scope>
        </dependency>
      </dependencies>
      <build>
        <plugins>
          <plugin>
            <artifactId>maven-dependency-plugin</artifactId>
            <executions>
              <execution>
                <id>suites</id>
                <phase>generate-resources</phase>
                <goals>
                  <goal>copy-dependencies</goal>
                </goals>
                <configuration>
                  <excludeScope>runtime</excludeScope>
                  <outputDirectory>${project.build.directory}/${tested.spark.version}/suites</outputDirectory>
                  <silent>true</silent>
                </configuration>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>
  </profiles>
</project>
