import com.linkedin.common.urn.CorpGroupUrn;
import com.linkedin.common.urn.CorpuserUrn;
import com.linkedin.common.urn.DashboardUrn;
import com.linkedin.common.urn.DataFlowUrn;
import com.linkedin.common.urn.DataJobUrn;
import com.linkedin.common.urn.DataPlatformUrn;
import com.linkedin.common.urn.DatasetUrn;
import com.linkedin.common.urn.TagUrn;
import com.linkedin.common.urn.Urn;
import com.linkedin.common.urn.UrnValidator;
import com.linkedin.data.DataMap;
import com.linkedin.data.message.Message;
import com.linkedin.data.schema.RecordDataSchema;
import com.linkedin.data.schema.validation.CoercionMode;
import com.linkedin.data.schema.validation.RequiredMode;
import com.linkedin.data.schema.validation.UnrecognizedFieldMode;
import com.linkedin.data.schema.validation.ValidateDataAgainstSchema;
import com.linkedin.data.schema.validation.ValidationOptions;
import com.linkedin.metadata.models.AspectSpec;
import com.linkedin.metadata.models.EntitySpec;
import com.linkedin.metadata.models.registry.ConfigEntityRegistry;
import com.linkedin.metadata.models.registry.EntityRegistry;
import com.linkedin.metadata.models.registry.EntityRegistryException;
import com.linkedin.metadata.models.registry.MergedEntityRegistry;
import com.linkedin.metadata.models.registry.SnapshotEntityRegistry;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.URISyntaxException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;

/** Puts URNs and aspects to DataHub's URN classes, entity registry and schemas. */
final class Validation {
  static final EntityRegistry REGISTRY = registry();

  private static final ValidationOptions OPTIONS =
      new ValidationOptions(
          RequiredMode.CAN_BE_ABSENT_IF_HAS_DEFAULT,
          CoercionMode.NORMAL,
          UnrecognizedFieldMode.DISALLOW);

  /** The URN, rebuilt from its parts, which must also make a valid key of its entity. */
  static Urn urn(String text) throws Refusal {
    Urn urn = Refusal.onException("urn", () -> typed(Urn.createFromString(text)));
    RecordDataSchema schema = entitySpec(urn.getEntityType()).getKeyAspectSpec().getPegasusSchema();
    List<String> parts = urn.getEntityKey().getParts();
    if (parts.size() != schema.getFields().size()) {
      throw new Refusal("urn", schema.getName() + " does not have " + parts.size() + " parts");
    }
    DataMap key = new DataMap();
    for (int i = 0; i < parts.size(); i++) {
      key.put(schema.getFields().get(i).getName(), parts.get(i));
    }
    record("key", key, schema);
    return urn;
  }

  static AspectSpec aspectSpec(DataMap proposal) throws Refusal {
    EntitySpec entity = entitySpec(proposal.getString("entityType"));
    if (!entity.getName().equals(urn(proposal.getString("entityUrn")).getEntityType())) {
      throw new Refusal("registry", "the URN is not that of a " + entity.getName());
    }
    String name = proposal.getString("aspectName");
    if (!entity.hasAspect(name)) {
      throw new Refusal("registry", name + " is no aspect of a " + entity.getName());
    }
    return entity.getAspectSpec(name);
  }

  static List<String> aspect(AspectSpec spec, DataMap value) throws Refusal {
    return record(spec.getName(), value, spec.getPegasusSchema());
  }

  /** The paths of the fields that the schema lacks. Any other fault is refused. */
  static List<String> record(String name, DataMap value, RecordDataSchema schema) throws Refusal {
    List<String> unknown = new ArrayList<>();
    for (Message message :
        ValidateDataAgainstSchema.validate(value, schema, OPTIONS, new UrnValidator())
            .getMessages()) {
      if (!message.getFormat().startsWith("unrecognized field")) {
        throw new Refusal("schema", message.toString());
      }
      StringBuilder path = new StringBuilder(name);
      for (Object step : message.getPath()) {
        path.append('/').append(step instanceof Integer ? "*" : step);
      }
      unknown.add(path.toString());
    }
    return unknown;
  }

  private static EntitySpec entitySpec(String name) throws Refusal {
    return Refusal.onException("registry", () -> REGISTRY.getEntitySpec(name));
  }

  private static Urn typed(Urn urn) throws URISyntaxException {
    return switch (urn.getEntityType()) {
      case "corpGroup" -> CorpGroupUrn.createFromUrn(urn);
      case "corpuser" -> CorpuserUrn.createFromUrn(urn);
      case "dashboard" -> DashboardUrn.createFromUrn(urn);
      case "dataFlow" -> DataFlowUrn.createFromUrn(urn);
      case "dataJob" -> DataJobUrn.createFromUrn(urn);
      case "dataPlatform" -> DataPlatformUrn.createFromUrn(urn);
      case "dataset" -> DatasetUrn.createFromUrn(urn);
      case "tag" -> TagUrn.createFromUrn(urn);
      default -> new Urn(urn.getEntityType(), urn.getEntityKey());
    };
  }

  private static EntityRegistry registry() {
    try (InputStream resource = Urn.class.getResourceAsStream("/entity-registry.yml")) {
      // The plugins come last, and name classes that only the server has.
      String yaml = new String(resource.readAllBytes(), StandardCharsets.UTF_8);
      byte[] entities = yaml.split("\nplugins:")[0].getBytes(StandardCharsets.UTF_8);
      return new MergedEntityRegistry(SnapshotEntityRegistry.getInstance())
          .apply(new ConfigEntityRegistry(new ByteArrayInputStream(entities)));
    } catch (IOException | EntityRegistryException exception) {
      throw new IllegalStateException(exception);
    }
  }
}
