"""What all panels of the Kinetiq tab share."""


class SidebarPanel:
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "Kinetiq"
