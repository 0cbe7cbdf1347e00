<annotation>
  <filename>{{ name }}</filename>
  <source><annotation>model-labelled by sarspot or added in its review page, with a reviewer's verdict</annotation></source>
  <size><width>{{ width }}</width><height>{{ height }}</height><depth>3</depth></size>
  {%- for object in objects %}
  <object>
    <name>person</name>
    <difficult>{{ object.difficult }}</difficult>
    <bndbox><xmin>{{ object.edges[0] }}</xmin><ymin>{{ object.edges[1] }}</ymin><xmax>{{ object.edges[2] }}</xmax><ymax>{{ object.edges[3] }}</ymax></bndbox>
  </object>
  {%- endfor %}
</annotation>

